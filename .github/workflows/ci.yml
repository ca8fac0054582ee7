name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - name: Install what the checkout needs
        run: apt-get update && apt-get install -y git ca-certificates curl bzip2 python3 python3-venv
      - uses: actions/checkout@v4
        with:
          path: tarn
      - name: Fetch the public corpora that the tests read
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.TARN_SHARED_REPOSITORY }}
          path: shared
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
        working-directory: tarn

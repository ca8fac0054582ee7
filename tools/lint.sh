#!/usr/bin/env bash
# Every check that needs no test. Run it through ./dev lint, which installs the tools and builds.
set -euo pipefail
duckdb_include=$1

files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

step() {
    echo "lint: $*"
}

is_fresh() {
    diff -u "$1" - && return
    echo "$1 is out of date: run ./dev sources" >&2
    return 1
}

read -ra flags <<<"-std=c11 -D_GNU_SOURCE -DHAVE_MARIADB -DHAVE_LIBCURL -DHAVE_MICROHTTPD \
-Iinclude -Isrc -I. -Itests \
-isystem $duckdb_include -isystem $(python -c 'import sysconfig; print(sysconfig.get_path("include"))') \
$(pkg-config --cflags libpq libmariadb libcurl | sed 's/-I/-isystem /g')"
# shellcheck disable=SC2016 # make expands it
read -ra warnings < <(make -s -C build --eval 'warnings: ; @echo $(AM_CFLAGS)' warnings)

step 'generated lists'
files | tools/list-sources | is_fresh sources.am
tools/list-symbols | is_fresh abi/libtarn.sym

step 'include direction'
tools/check-includes

step clang-format
files '*.[ch]' | xargs clang-format --dry-run --Werror

step 'each public header alone, as C and as C++'
for header in $(files 'include/*.h'); do
    gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -Iinclude -fsyntax-only -x c "$header"
    g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -Iinclude -fsyntax-only -x c++ "$header"
done

step 'a description of each public function'
tools/make-reference build/reference

step 'exported symbols'
diff <(grep -oE 'tarn_\w+' abi/libtarn.sym | sort) \
    <(nm -D --defined-only build/.libs/libtarn.so | awk '$2 != "A" { sub(/@.*/, ""); print $3 }' | sort)
if nm -g --defined-only build/.libs/libtarn.a | awk 'NF == 3 && $3 !~ /^tarn_/' | grep .; then
    echo 'the static library defines those symbols outside tarn_*' >&2
    exit 1
fi

step 'released versions'
sha256sum --check --quiet abi/released/SHA256SUMS
tools/check-abi

step shellcheck
{
    files '*.sh'
    files dev .ci tools engines | xargs grep -lE '^#!.*sh$'
} | sort -u | xargs shellcheck -x

step checkstyle
mvn -q -B -f tools/checkstyle/pom.xml checkstyle:check

step 'ruff and mypy'
ruff format --quiet --no-cache --check .
ruff check --quiet --no-cache .
files '*.py' | grep -v '^tests/' | xargs mypy --no-error-summary

step "clang-tidy, with the compiler's warnings as errors"
files '*.c' | xargs -P "$(nproc)" -I {} clang-tidy --quiet {} -- "${flags[@]}" "${warnings[@]}" \
    -Wno-unknown-warning-option -Werror 2> >(grep -v ' warnings\? generated\.$' >&2)

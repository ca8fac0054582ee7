# shellcheck shell=bash
# Installs what is missing: Debian packages, Python packages and an S3 server. Sourced by ./dev.

# shellcheck disable=SC2034 # read by ./dev
{
    build_packages=(gcc make autoconf automake libtool pkg-config libjansson-dev libsqlite3-dev
        libpq-dev libmariadb-dev libcurl4-openssl-dev libzstd-dev libsnappy-dev liblz4-dev
        zlib1g-dev libbrotli-dev libxxhash-dev libexpat1-dev libinih-dev libroaring-dev
        libmicrohttpd-dev libmd-dev libcmocka-dev)
    server_packages=(postgresql mariadb-server pgbouncer sqlite3 curl openssl locales time)
    clang_packages=(clang libclang-rt-dev)
    lint_packages=(g++ clang-format clang-tidy shellcheck abigail-tools doxygen default-jdk-headless
        maven)
    engine_packages=(default-jdk-headless maven nodejs npm)
    package_packages=(git g++ groff-base zsh doxygen)
}

# Packages that are often installed by other means, and the program that shows it.
declare -A provides=([default-jdk-headless]=javac [maven]=mvn [nodejs]=node [npm]=npm)

need_packages() {
    local package missing=() as_root=()

    if ! command -v dpkg-query >/dev/null; then
        echo "dev: not Debian, so assuming that you have the likes of: $*" >&2
        return
    fi
    for package; do
        if [[ -n ${provides[$package]:-} ]] && command -v "${provides[$package]}" >/dev/null; then
            continue
        fi
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    ((EUID == 0)) || as_root=(sudo)
    echo "dev: installing ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# need_python NAME...: puts first on PATH an environment with tools/requirements/NAME.txt.
need_python() {
    local venv=$TARN_CACHE/venv name

    if [[ ! -x $venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
        python3 -m venv "$venv"
    fi
    for name; do
        cmp -s "tools/requirements/$name.txt" "$venv/$name.txt" && continue
        echo "dev: installing the Python packages for $name" >&2
        quietly "$venv/bin/pip" install -r "tools/requirements/$name.txt"
        cp "tools/requirements/$name.txt" "$venv"
    done
    PATH=$venv/bin:$PATH
}

# Puts the headers of DuckDB's C API in $duckdb_include. Only its source package has them.
duckdb_include=$TARN_CACHE/duckdb-include
need_duckdb_headers() {
    local wanted download
    wanted=$(grep '^duckdb==' tools/requirements/test.txt)

    [[ $(cat "$duckdb_include/version" 2>/dev/null) != "$wanted" ]] || return 0
    need_python
    echo "dev: fetching the headers of $wanted" >&2
    mkdir -p "$duckdb_include"
    download=$(mktemp -d -p "$duckdb_include")
    quietly pip download --no-deps --no-binary duckdb --dest "$download" "$wanted"
    tar -x -m -f "$download"/*.tar.gz -C "$duckdb_include" --transform 's|.*/||' --wildcards \
        '*/src/include/duckdb_v2.h' '*/src/include/duckdb_extension_v2.h'
    rm -r "$download"
    echo "$wanted" >"$duckdb_include/version"
}

# Puts SeaweedFS on PATH if it can be had. Without it the S3 tests skip, or in CI fail.
want_s3_server() {
    local prefix=$TARN_CACHE/seaweedfs installer

    PATH=$PATH:$prefix/bin
    command -v weed >/dev/null && return
    for installer in micromamba mamba conda; do
        command -v "$installer" >/dev/null || continue
        echo "dev: installing seaweedfs" >&2
        quietly "$installer" create -y -p "$prefix" --override-channels -c conda-forge seaweedfs &&
            return
    done
    echo "dev: no S3 server: that takes weed, or micromamba or conda to install it" >&2
}

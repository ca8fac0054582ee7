#!/usr/bin/env bash
# demo.sh PART: one part of the tour. Run it through ./dev demo, which installs what each part needs.
# All but the first run the README's own examples, so this is also their test.
set -euo pipefail

source=$PWD
PATH=$source/build:$PATH
unset TARN_URI TARN_WAREHOUSE

say() {
    printf '\n# %s\n' "$*"
}

# show COMMAND [EXIT CODE]: stops the demo unless the command ends that way
show() {
    local code=0
    printf '\n$ %s\n' "$1"
    eval "$1" >"$output" 2>&1 || code=$?
    cat "$output"
    ((code == ${2:-0})) && return
    echo "demo: that exited with $code" >&2
    exit 1
}

# Stops the demo unless the last command printed this line.
expect() {
    grep -qxF -- "$1" "$output" && return
    echo "demo: that should have printed: $1" >&2
    exit 1
}

# example HEADING LANGUAGE: the code under a heading of the README, with our database for its own
example() {
    awk -v heading="### $1" -v fence="\`\`\`$2" '
        /^##/ { is_in_section = $0 == heading }
        /^```/ { is_in_block = is_in_section && $0 == fence; next }
        is_in_block { print; found = 1 }
        END { exit !found }' "$source/README.md" |
        sed "s|postgresql://me@db/lake|${TARN_TEST_POSTGRESQL_URI:-}|
             s|s3://bucket/warehouse|$PWD/tarn-lake/warehouse|"
}

# show_example HEADING LANGUAGE
show_example() {
    local commands command
    commands=$(example "$@")
    [[ $2 != console ]] || commands=$(sed -n 's/^\$ //p' <<<"$commands")
    say "$1"
    # Without -r, a line that ends in a backslash is joined to the next.
    # shellcheck disable=SC2162
    while read -u 3 command; do
        show "$command"
    done 3<<<"$commands"
}

tour_a_lake_of_java_paimon() {
    cp -R "$source/tests/data/paimon-java" tarn-lake
    chmod -R u+w .

    say 'Java Paimon wrote this catalog. tarn opens it as it is.'
    show 'tarn table list shop'
    show 'tarn view list shop'

    say 'Each file shreds its Variant column in its own way, or not at all.'
    show 'tarn files list shop.events'

    say 'Query a path, whichever way each file stores it.'
    show "tarn scan shop.events --select 'id, payload.user.id, payload.city' \\
    --where 'payload.user.id BETWEEN 6190 AND 7000'"

    say 'Index the table once, and skip files on a path that is not shredded.'
    show 'tarn index shop.events --deep'
    show "tarn plan shop.events --where 'payload.error.code = 504' --explain"

    say 'A table and a view never share a name.'
    show "tarn view create shop.events --columns 'id BIGINT' --query 'SELECT 1'" 4
}

link_from_c() {
    make -s -C "$source/build" install DESTDIR="$PWD/root" >/dev/null 2>&1
    export PKG_CONFIG_PATH=$PWD/root/usr/local/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/root
    export LD_LIBRARY_PATH=$PWD/root/usr/local/lib
    example 'Link it from C' c >plan.c
    show_example 'Link it from C' sh
    expect 'Files to read: 1'
}

query_from_duckdb() {
    local sql
    sql=$(example 'Query it from DuckDB' sql)
    say 'Query it from DuckDB'
    printf '\n%s\n' "$sql"
    env -C "$source/build" python -c '
import sys, duckdb
connection = duckdb.connect(config={"allow_unsigned_extensions": True})
[(count,)] = connection.execute(sys.argv[1]).fetchall()
[(read, total)] = connection.execute("SELECT files_read, files_total FROM tarn_scans()").fetchall()
print(f"The count is {count}. DuckDB read {read} of {total} files.")' "$sql" | tee "$output"
    expect 'The count is 1. DuckDB read 1 of 100 files.'
}

[[ $1 != paimon ]] || rm -rf build/demo
folder=build/demo/readme
[[ $1 != paimon ]] || folder=build/demo/paimon
mkdir -p "$folder"
cd "$folder"
output=$source/build/demo/last-output.txt

case $1 in
paimon) tour_a_lake_of_java_paimon ;;
basics)
    show_example 'Load JSON and skip files' console
    expect '{"payload":{"city":"Oslo","user":{"id":42}}}'
    show 'tarn paths shop.events'
    show_example 'Give a view a query for each engine' console
    link_from_c
    ;;
postgresql)
    show_example 'Move the catalog to PostgreSQL' sh
    expect events
    ;;
duckdb) query_from_duckdb ;;
esac

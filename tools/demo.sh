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

# Stops the demo unless the last command printed this text.
expect() {
    grep -qF -- "$1" "$output" && return
    echo "demo: that should have printed: $1" >&2
    exit 1
}

# example HEADING LANGUAGE: the code under a heading of the README, with our own database and port
example() {
    awk -v heading="### $1" -v fence="\`\`\`$2" '
        /^##/ { is_in_section = $0 == heading }
        /^```/ { is_in_block = is_in_section && $0 == fence; next }
        is_in_block { print; found = 1 }
        END { exit !found }' "$source/README.md" |
        sed "s|postgresql://me@db/lake|${TARN_TEST_POSTGRESQL_URI:-}|
             s|:8181|:${port:-}|g
             s|s3://bucket/warehouse|$PWD/tarn-lake/warehouse|"
}

# show_example HEADING LANGUAGE
show_example() {
    local commands line command=
    commands=$(example "$@")
    [[ $2 != console ]] || commands=$(sed -n 's/^\$ //p' <<<"$commands")
    say "$1"
    while IFS= read -r -u 3 line; do
        command+=$line
        if [[ $line == *\\ ]]; then
            command+=$'\n'
        else
            show "$command"
            command=
        fi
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

query_from_spark() {
    local setup port
    setup=$(env -C "$source" python -c '
import shlex, socket
from devkit import spark
for name, value in spark.spark_environment().items():
    print(f"export {name}={shlex.quote(value)}")
print(shlex.join(["ln", "-sf", str(spark.connector_jar()), str(spark.JAR), "."]))
print("port=%d" % socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    eval "$setup"
    PATH=$SPARK_HOME/bin:$PATH
    export SPARK_SUBMIT_OPTS='-XX:TieredStopAtLevel=1 -Dspark.ui.enabled=false -Dspark.tarn.timeout=60s'
    trap 'jobs -p | xargs -r kill' EXIT
    show_example 'Query it from Spark' sh
    expect 'tarn skipped 99 of 100 files'
}

folder=build/demo/readme
if [[ $1 == paimon ]]; then
    rm -rf build/demo
    folder=build/demo/paimon
fi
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
spark) query_from_spark ;;
esac

#!/usr/bin/env bash
# A tour of tarn, on a copy of a catalog that Java Paimon wrote. Run it through ./dev demo.
set -euo pipefail

unset TARN_URI TARN_WAREHOUSE
PATH=$PWD/build:$PATH
rm -rf build/demo
mkdir build/demo
cp -R tests/data/paimon-java build/demo/tarn-lake
cd build/demo
chmod -R u+w .

say() {
    printf '\n# %s\n' "$*"
}

# show COMMAND [EXIT CODE]: stops the demo unless the command ends that way
show() {
    local code=0
    printf '\n$ %s\n' "$1"
    eval "$1" 2>&1 || code=$?
    ((code == ${2:-0})) && return
    echo "demo: that exited with $code" >&2
    exit 1
}

say 'Java Paimon wrote this catalog. tarn opens it as it is.'
show 'tarn db list'
show 'tarn table list shop'
show 'tarn view list shop'

say 'Each file shreds its Variant column in its own way, or not at all.'
show 'tarn files list shop.events'

say 'Create a table and a view, and give the view a query for DuckDB.'
show "tarn table create shop.clicks --columns 'payload VARIANT' --shred 'payload.city STRING'"
show "tarn view create shop.first --columns 'id BIGINT' --query 'SELECT min(id) FROM shop.events'"
show "tarn view dialect add shop.first duckdb 'FROM shop.events SELECT min(id)'"
show 'tarn view show shop.first'

say 'A table and a view never share a name.'
show "tarn table create shop.first --columns 'id BIGINT'" 4

say 'Query a path, whichever way each file stores it.'
show "tarn scan shop.events --select 'id, payload.user.id, payload.city' \\
    --where 'payload.user.id BETWEEN 6190 AND 7000'"

say 'Load JSON. Its paths are indexed on the way in.'
awk 'BEGIN {
    split("Oslo Lima Kyoto Accra", cities)
    for (n = 1; n <= 200000; n++)
        printf "{\"user\": {\"id\": %d}, \"city\": \"%s\", \"session\": \"s%d\"%s}\n", n,
            cities[n % 4 + 1], n * 7919 % 200003, n % 10 ? "" : ", \"coupon\": true"
}' >clicks.jsonl
show 'tarn load shop.clicks clicks.jsonl --into payload --rows-per-file 2000'
show 'tarn paths shop.clicks'

say "Skip files on a path that is not shredded: in Java's table, then in ours."
show 'tarn index shop.events --deep'
show "tarn plan shop.events --where 'payload.error.code = 504' --explain"
show "tarn plan shop.clicks --where 'payload.user.id = 123456' --explain"

echo
echo 'To go on: cd build/demo && ../tarn --help' >&2

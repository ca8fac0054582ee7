#!/usr/bin/env bash
# A throwaway S3 server (SeaweedFS) on loopback, with the bucket "tarn".
#
#   s3-server.sh start DIR
#   s3-server.sh env DIR      print the export lines that name it
#   s3-server.sh stop DIR
set -euo pipefail

# Eight free ports in a row, below the range that the kernel gives to clients.
free_ports() {
    local first port
    while :; do
        first=$((12000 + RANDOM % 4000))
        for ((port = first; port < first + 8; port++)); do
            grep -qsi ":$(printf %04x "$port") " /proc/net/tcp /proc/net/tcp6 && continue 2
        done
        echo "$first"
        return
    done
}

start() {
    local port secret tries
    port=$(free_ports)
    secret=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    mkdir -p "$dir/data"
    cat >"$dir/identities.json" <<END
{"identities": [{"name": "tarn", "actions": ["Admin", "Read", "Write", "List"],
  "credentials": [{"accessKey": "tarn", "secretKey": "$secret"}]}]}
END
    cat >"$dir/env" <<END
export TARN_TEST_S3_ENDPOINT=http://127.0.0.1:$port
export TARN_TEST_S3_ACCESS_KEY=tarn
export TARN_TEST_S3_SECRET_KEY=$secret
END
    weed -logdir="$dir" server -dir="$dir/data" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
        -master.telemetry=false -master.electionTimeout=1s -master.volumeSizeLimitMB=256 \
        -volume.max=100 -volume.minFreeSpace=64MiB -volume.preStopSeconds=0 \
        -s3 -s3.config="$dir/identities.json" -s3.port.iceberg=0 \
        -s3.localSocket="$dir/s3.sock" -filer.localSocket="$dir/filer.sock" \
        -s3.port="$port" -s3.port.grpc=$((port + 1)) \
        -master.port=$((port + 2)) -master.port.grpc=$((port + 3)) \
        -volume.port=$((port + 4)) -volume.port.grpc=$((port + 5)) \
        -filer.port=$((port + 6)) -filer.port.grpc=$((port + 7)) >"$dir/weed.log" 2>&1 &
    echo $! >"$dir/pid"

    local put=(curl -fs -o /dev/null --noproxy '*' -m 10 -X PUT --aws-sigv4 aws:amz:us-east-1:s3
        -u "tarn:$secret" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD')
    for ((tries = 0; tries < 300; tries++)); do
        "${put[@]}" "http://127.0.0.1:$port/tarn" || true
        "${put[@]}" -d ready "http://127.0.0.1:$port/tarn/ready" && return
        sleep 0.2
    done
    tail -n 20 "$dir/weed.log" >&2
    stop
    echo "s3-server.sh: gave up waiting for the server" >&2
    exit 1
}

stop() {
    local pid
    pid=$(cat "$dir/pid" 2>/dev/null) || return 0
    if grep -qsaF "$dir/" "/proc/$pid/cmdline"; then
        kill -KILL "$pid"
    fi
    rm -f "$dir/pid"
}

if (($# != 2)); then
    echo "usage: s3-server.sh start|env|stop DIR" >&2
    exit 2
fi
dir=$(realpath -m "$2")
case $1 in
start) start ;;
env) cat "$dir/env" ;;
stop) stop ;;
*) exit 2 ;;
esac

#!/bin/bash
# Throwaway PostgreSQL, PgBouncer (transaction mode) and MariaDB servers on loopback.
#
#   servers.sh start DIR     set them up in DIR if need be, and start them
#   servers.sh env DIR       print the export lines that name them
#   servers.sh restart DIR   stop and start them, keeping their data and ports
#   servers.sh stop DIR
#
# TARN_SERVERS_DURABLE=1 syncs commits to disk, for benchmarks. TARN_SERVERS_TLS=1 also accepts
# TLS, with the certificate DIR/tls/server.crt for "localhost". Under root the servers run as
# "nobody", who must be able to reach DIR.
set -euo pipefail

die() {
    echo "servers.sh: $*" >&2
    exit 1
}

as_owner() {
    if [ "$(id -u)" = 0 ]; then
        setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
    else
        "$@"
    fi
}

listening() {
    (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# Below the range that the kernel gives to clients, so that a port stays free across a restart.
free_port() {
    local port
    while :; do
        port=$(($1 + RANDOM % 4000))
        grep -qsi ":$(printf %04x "$port") " /proc/net/tcp /proc/net/tcp6 || break
    done
    echo "$port"
}

# await SERVER COMMAND...
await() {
    local server=$1 tries
    shift
    for ((tries = 0; tries < 1200; tries++)); do
        "$@" && return
        sleep 0.05
    done
    tail -n 20 "$dir/$server.log" >&2
    die "gave up waiting for $server"
}

# Prints the process id in a pid file, if that process is one of the servers of this folder.
live_pid() {
    local pid
    pid=$(head -n 1 "$1" 2>/dev/null) || return
    grep -qsaF "$dir/" "/proc/$pid/cmdline" && echo "$pid"
}

running() {
    live_pid "$1" >/dev/null
}

ended() {
    ! grep -qsa . "/proc/$1/cmdline"
}

prepare() {
    mkdir -p "$dir/tls"
    (
        umask 077
        cat >"$dir/settings" <<EOF
password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
postgresql_port=$(free_port 20000)
pgbouncer_port=$(free_port 24000)
mariadb_port=$(free_port 28000)
EOF
    )
    if [ "$tls" = 1 ]; then
        openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=localhost \
            -addext subjectAltName=DNS:localhost \
            -keyout "$dir/tls/server.key" -out "$dir/tls/server.crt" 2>/dev/null
    fi
    [ "$(id -u)" != 0 ] || chown -R nobody "$dir"
    as_owner test -w "$dir" || die "the servers' user cannot reach $dir; try a folder under /tmp"
}

start_postgresql() {
    local bin sync=off options
    running "$dir/postgresql/postmaster.pid" && return
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    if [ ! -d "$dir/postgresql" ]; then
        echo "$password" | as_owner tee "$dir/password" >/dev/null
        as_owner "$bin/initdb" -D "$dir/postgresql" -U tarn --pwfile="$dir/password" -A md5 \
            -E UTF8 --locale=C.UTF-8 --lc-messages=C --no-sync >/dev/null
    fi
    [ "$durable" = 1 ] && sync=on
    options="-p $postgresql_port -h 127.0.0.1 -k '' -c max_connections=300"
    options+=" -c fsync=$sync -c full_page_writes=$sync -c password_encryption=md5"
    if [ "$tls" = 1 ]; then
        options+=" -c ssl=on -c ssl_cert_file=../tls/server.crt -c ssl_key_file=../tls/server.key"
    fi
    # With LANGUAGE set, a session whose lc_messages is not C gets its errors in German.
    as_owner env LANGUAGE=de "$bin/pg_ctl" start -s -w -D "$dir/postgresql" \
        -l "$dir/postgresql.log" -o "$options" </dev/null >/dev/null
}

start_pgbouncer() {
    running "$dir/pgbouncer.pid" && return
    echo "\"tarn\" \"$password\"" | as_owner tee "$dir/pgbouncer.users" >/dev/null
    as_owner tee "$dir/pgbouncer.ini" >/dev/null <<EOF
[databases]
* = host=127.0.0.1 port=$postgresql_port
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $pgbouncer_port
unix_socket_dir =
auth_type = md5
auth_file = $dir/pgbouncer.users
pool_mode = transaction
server_round_robin = 1
server_idle_timeout = 10
server_login_retry = 1
max_client_conn = 500
ignore_startup_parameters = extra_float_digits
logfile = $dir/pgbouncer.log
pidfile = $dir/pgbouncer.pid
EOF
    as_owner pgbouncer -d -q "$dir/pgbouncer.ini" </dev/null >/dev/null
    await pgbouncer listening "$pgbouncer_port"
}

start_mariadb() {
    local options=(--no-defaults --datadir="$dir/mariadb" --innodb-log-file-size=32M
        --innodb-flush-log-at-trx-commit="$((durable == 1 ? 1 : 2))" --skip-name-resolve)
    running "$dir/mariadb.pid" && return
    [ "$durable" = 1 ] || options+=(--debug-no-sync --innodb-file-per-table=0)
    if [ ! -d "$dir/mariadb" ]; then
        as_owner mariadb-install-db "${options[@]}" --skip-test-db >/dev/null 2>&1 ||
            die "mariadb-install-db failed"
    fi
    as_owner tee "$dir/mariadb.sql" >/dev/null <<EOF
CREATE DATABASE IF NOT EXISTS tarn;
GRANT ALL ON *.* TO tarn@'%' IDENTIFIED BY '$password' WITH GRANT OPTION;
EOF
    if [ "$tls" = 1 ]; then
        options+=(--ssl-cert="$dir/tls/server.crt" --ssl-key="$dir/tls/server.key")
    fi
    as_owner setsid --fork mariadbd "${options[@]}" --bind-address=127.0.0.1 \
        --port="$mariadb_port" --socket=mariadb.sock --pid-file="$dir/mariadb.pid" \
        --log-error="$dir/mariadb.log" --init-file="$dir/mariadb.sql" --max-connections=300 \
        --character-set-server=utf8mb4 </dev/null >/dev/null 2>&1
    await mariadb mariadb_ready
}

mariadb_ready() {
    MYSQL_PWD=$password mariadb --no-defaults -h 127.0.0.1 -P "$mariadb_port" -u tarn \
        -e 'DO 1' 2>/dev/null
}

start() {
    local postgresql mariadb failed=0
    (start_postgresql && start_pgbouncer) &
    postgresql=$!
    start_mariadb &
    mariadb=$!
    wait "$postgresql" || failed=1
    wait "$mariadb" || failed=1
    if [ "$failed" = 1 ]; then
        stop
        die "a server did not start; see the logs in $dir"
    fi
}

# stop_server SERVER PID_FILE SIGNAL
stop_server() {
    local pid
    pid=$(live_pid "$2") || return 0
    kill "-$3" "$pid"
    await "$1" ended "$pid"
}

stop() {
    stop_server pgbouncer "$dir/pgbouncer.pid" TERM
    stop_server postgresql "$dir/postgresql/postmaster.pid" INT
    stop_server mariadb "$dir/mariadb.pid" TERM
}

print_env() {
    local login="tarn:$password@127.0.0.1"
    echo "export TARN_TEST_POSTGRESQL_URI=postgresql://$login:$postgresql_port/postgres"
    echo "export TARN_TEST_PGBOUNCER_URI=postgresql://$login:$pgbouncer_port/postgres"
    echo "export TARN_TEST_MYSQL_URI=mysql://$login:$mariadb_port/tarn"
}

[ $# = 2 ] || die "usage: servers.sh start|env|restart|stop DIR"
dir=$(realpath -m "$2")
durable=${TARN_SERVERS_DURABLE:-0}
tls=${TARN_SERVERS_TLS:-0}
PATH=$PATH:/usr/sbin

if [ ! -f "$dir/settings" ]; then
    case $1 in
    start) prepare ;;
    stop) exit 0 ;;
    *) die "no servers were set up in $dir" ;;
    esac
fi
password='' postgresql_port='' pgbouncer_port='' mariadb_port=''
# shellcheck source=/dev/null
. "$dir/settings"
cd "$dir"

case $1 in
start) start ;;
env) print_env ;;
restart)
    stop
    start
    ;;
stop) stop ;;
*) die "unknown command $1" ;;
esac

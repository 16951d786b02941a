# shellcheck shell=bash
# Servers under load. Each listens on a Unix socket in the test's folder, and nowhere else.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

PATH+=:/usr/sbin

# serve SIGNAL CLIENT COMMAND...: starts a server that makes ./socket and ./pid, calls CLIENT, ends
# the server with SIGNAL, and prints its status.
serve() (
    local status=0
    rm -f socket pid
    "${@:3}" >>log 2>&1 &
    trap '[[ ! -s pid ]] || kill "$(<pid)"' EXIT
    until [[ -S socket && -s pid ]]; do
        kill -0 $! || fail "the server did not start: $(cat log)"
        sleep 0.05
    done
    "$2"
    kill -s "$1" "$(<pid)"
    trap - EXIT
    wait $! || status=$?
    echo "status $status"
)

# assert_serves_alike SIGNAL CLIENT COMMAND...
assert_serves_alike() {
    serve "$@" >expected
    serve "$1" "$2" timed_profile "${@:3}" >actual
    diff expected actual
    assert_covers_cpu_time
}

load_redis() {
    redis-benchmark -s socket -q -n 100000 -P 16 -t set,get,incr,lpush,lpop,sadd,hset >/dev/null
    redis-cli -s socket get counter:__rand_int__
    redis-cli -s socket debug digest
}

test_redis_ended_by_sigkill_on_each_clock() {
    assert_serves_alike KILL load_redis redis-server --port 0 --unixsocket socket --pidfile pid \
        --save '' --enable-debug-command local
    assert_matches '^100000$' actual
    assert_matches '^status 137$' actual
    assert_share 90 "$WHOLE.*;aeMain;" 100
}

load_nginx() {
    curl -q --silent --show-error --fail --noproxy '*' --unix-socket socket --compressed \
        'http://localhost/numbers?[1-40]' | cksum
    ps -o uid:1= --ppid "$(<pid)" | sort -u >workers
}

# Only root can become nobody; anyone else's workers stay as they are.
test_nginx_with_unprivileged_workers_on_each_clock() {
    local user=$EUID
    ((EUID != 0)) || user=$(id -u nobody)
    seq 100000 >numbers
    chmod a+r numbers
    assert_serves_alike QUIT load_nginx nginx -p "$PWD" -e stderr -c "$PROGRAMS/nginx.conf"
    assert_matches '^status 0$' actual
    assert_equal "$(<workers)" "$user"
    assert_lacks '\[(error|crit|alert|emerg)\]' log
    assert_share 80 "$WHOLE.*;ngx_spawn_process;.*;deflate" 100
}

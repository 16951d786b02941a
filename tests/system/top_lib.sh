# shellcheck shell=bash
# What the tests of stipple top share.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# eventually COMMAND...: tries it for half a minute, then once more aloud.
eventually() {
    local deadline=$((SECONDS + 30))
    while ((SECONDS < deadline)); do
        if "$@" 2>/dev/null; then return; fi
        sleep 0.1
    done
    "$@"
}

stop_host() {
    touch stop
    wait "$host"
}

# start_host [THREAD_NAME]: it runs into ./profile until stop_host, or the test's end.
start_host() {
    profile "$HOSTS/top_busy" stop "$@" &
    host=$!
    trap stop_host EXIT
    eventually has_sampled_both
}

has_sampled_both() { [[ $(reported '[.rows[].name] | contains(["grind", "polish"])') == true ]]; }

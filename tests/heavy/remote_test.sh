# shellcheck shell=bash
# A server under load, watched through stipple top --via. It listens on a Unix socket only.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never: $*; the screen was: $(screen)"
        sleep 0.1
    done
}

terminal() { tmux -S "$PWD/tmux" -f /dev/null "$@"; }
screen() { terminal capture-pane -p; }
shows() { [[ $(screen) =~ $1 ]]; }
hides() { ! shows "$1"; }
load() { redis-benchmark -s socket -q -n 100000 -P 16 -t set,get,incr,lpush,lpop >/dev/null; }

test_redis_is_watched_paused_resumed_and_captured() {
    STIPPLE_OUT=profile LD_PRELOAD=$LIBRARY redis-server --port 0 --unixsocket socket --save '' >log &
    server=$!
    trap 'kill $server 2>/dev/null || true; terminal kill-server || true' EXIT
    eventually test -S socket
    load
    terminal new-session -d -x 120 -y 50 "$STIPPLE top --via '$STIPPLE serve profile' \
        --interval 200ms --last 1m --capture capture; echo \$? >status; sleep 100"
    load
    eventually shows processCommand

    terminal send-keys p
    eventually shows PAUSED
    local paused_at
    paused_at=$(reported .samples)
    load
    assert_between "$paused_at" "$(reported .samples)" $((paused_at + 10)) "samples while paused"
    terminal send-keys p
    eventually hides PAUSED
    load
    (($(reported .samples) > paused_at + 50))

    redis-cli -s socket shutdown nosave
    wait $server
    eventually shows ENDED
    terminal send-keys q
    eventually test -s status
    assert_equal "$(<status)" 0
    diff <(folded profile | sort) <(folded capture | sort)
    local facts='.samples, .cpu_seconds, .threads, .processes, .lost, .notes[]'
    diff <(reported "$facts") <(reported "$facts" capture)
    assert_matches 'while sampling was paused' <(reported '.notes[]' capture)
}

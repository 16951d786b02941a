# shellcheck shell=bash
# Drives tests/hosts/live_worker.c, so that a test acts between known pieces of work.

# start_worker [LAUNCHER...]: profiles it into ./profile.
start_worker() {
    mkfifo orders answers
    "${@:-profile}" "$HOSTS/live_worker" <orders >answers &
    worker=$!
    exec 8>orders 9<answers
    read -r -u 9
}

# work WORD MILLISECONDS
work() {
    echo "$1 $2" >&8
    read -r -u 9
}

stop_worker() {
    exec 8>&- 9<&-
    wait "$worker"
}

# paused_ms [ARGUMENT...]: what the report's note says.
paused_ms() {
    reported '.notes[]' "$@" |
        awk '/while sampling was paused/ { ms = $1 * ($2 == "s" ? 1000 : 1) } END { print ms + 0 }'
}

# shellcheck shell=bash
# stipple top, as plain snapshots.
# shellcheck source=tests/system/top_lib.sh
. "$ROOT/tests/system/top_lib.sh"

snapshots() { stipple top --interval 300ms --count 4 --no-inlines "$@"; }

test_prints_so_many_snapshots_of_the_newest_profile() {
    start_host
    assert_status 0 snapshots
    assert_equal "$(grep -cE '^[0-9:]{8} last .* running' stdout)" 4
    assert_matches '% .* grind +top_busy$' stdout
    assert_matches '% .* polish +top_busy$' stdout
    assert_lacks $'\033|so far' stdout
    assert_equal "$(cat stderr)" ""
}

test_filters_apply() {
    start_host
    snapshots --thread assistant profile >stdout
    assert_matches ' polish ' stdout
    assert_lacks ' grind ' stdout
    snapshots --function no_such_thing profile >stdout
    assert_matches "no function 'no_such_thing'" stdout
    assert_lacks '% .* top_busy$' stdout
}

test_last_bounds_the_span() {
    start_host
    stipple top --interval 100ms --count 25 --last 300ms profile >stdout
    assert_matches ' last [0-9]+ ms:' <(grep ' last ' stdout | tail -n 10)
}

test_an_old_program_is_not_shown_from_its_start() {
    start_host
    sleep 4
    stipple top --interval 100ms --count 1 --last 300ms profile >stdout
    assert_matches ' last ([0-9.]+ ms|[12]\.[0-9]+ s):' stdout
}

test_waits_are_told_from_running() {
    stipple run --wall -o profile -- "$HOSTS/top_busy" stop 2>run-errors &
    host=$!
    trap stop_host EXIT
    eventually has_sampled_both
    snapshots --limit 0 profile >stdout
    assert_matches ' running .* waiting, 2 threads' stdout
    assert_matches ' m?s +polish +clock_nanosleep' stdout
    snapshots --running profile >stdout
    assert_lacks 'waits in' stdout
    stop_host
    folded >stacks
    assert_matches ';polish;.*;\[wait: clock_nanosleep\] [0-9]+$' stacks
    stipple html --base profile --running -o same.html profile
    assert_lacks 'has no waiting time' same.html
    STIPPLE_OUT=plain profile "$HOSTS/shares" threads
    stipple html --base plain -o uneven.html profile
    assert_matches 'Before has no waiting time' uneven.html
}

test_names_stay_text() {
    start_host $'\033]0;owned\a'
    snapshots --by thread profile >stdout
    assert_matches '\\x1b\]0;owned\\x07' stdout
    assert_lacks $'\033|\a' stdout
}

test_says_when_the_program_ends() {
    start_host
    stipple top --interval 100ms profile >stdout 2>stderr &
    local viewer=$!
    eventually assert_matches ' grind ' stdout
    stop_host
    wait "$viewer"
    assert_matches ' ENDED, ' stdout
    assert_matches 'the program has ended' stderr
}

test_a_closed_pipe_or_full_disk_ends_it() {
    start_host
    { stipple top --interval 100ms profile || true; } | head -n 1 >first
    assert_matches ' last ' first
    # shellcheck disable=SC2016
    assert_status 1 sh -c '"$STIPPLE" top profile >/dev/full'
    assert_matches 'No space' stderr
}

# assert_refused PATTERN ARGUMENT...
assert_refused() {
    assert_status 2 stipple top "${@:2}"
    assert_matches "$1" stderr
}

test_wrong_usage_is_explained() {
    assert_refused 'bad --count' --count 0
    assert_refused 'with its unit' --interval 5
    assert_refused '100ms to 1h' --last 2h
    assert_refused 'give --last' --from 1s
    assert_refused 'ignore' --capture-errors=ignor
    assert_refused 'needs a command' --via ' '
    assert_refused 'inside the command' --via true profile
    assert_refused 'one profile' first second
    assert_status 1 stipple top missing
    assert_matches missing stderr
}

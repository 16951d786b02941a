# shellcheck shell=bash
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

test_opens_with_the_account_then_the_hottest() {
    profile "$HOSTS/shares" deep 50
    assert_status 0 stipple report profile
    assert_matches '^[0-9]+ ms sampled of [0-9]+ ms CPU \([0-9]+%\), [0-9]+ Hz, 1 thread, 0 lost$' \
        <(sed 1q stdout)
    assert_lacks $'\e' stdout
    assert_between 90 "$(reported '100 * (.rows[] | select(.name == "descend").total) / .samples')" 100
    assert_between 0.24 "$(reported .cpu_seconds)" 0.35
}

test_every_key_accounts_for_every_sample() {
    local key
    profile "$HOSTS/shares" threads
    for key in function line file module address thread process; do
        assert_equal "$(reported '.samples > 0 and ([.rows[].self] | add) == .samples' \
            profile --by "$key")" true
    done
    assert_equal "$(reported '[.rows[:4][].name] | sort | join(" ")' --by thread profile)" \
        "east north south west"
    assert_equal "$(reported '.rows[0].name' --by=MODULE profile)" shares
}

test_a_limit_sums_what_it_cuts_off() {
    profile "$HOSTS/shares" threads
    assert_matches '^ *(4[5-9]|5[0-5])\.[0-9]% .*\([23] more threads\)$' \
        <(stipple report profile --by thread --limit 2 | tail -n 1)
    assert_equal "$(reported '.omitted + .rows[0].self == .samples' -n 1 profile --by thread)" true
}

test_fits_a_terminal_and_honours_no_color() {
    profile "$HOSTS/shares" deep 1
    local report="stty cols 64; ${STIPPLE@Q} report profile"
    TERM=xterm NO_COLOR='' script -qec "$report" /dev/null >coloured
    assert_matches $'\e\\[1m' coloured
    TERM=xterm NO_COLOR=1 script -qec "$report" /dev/null | tr -d '\r' >plain
    assert_lacks $'\e' plain
    assert_between 40 "$(sed -n '/^$/,$p' plain | wc -L)" 64
}

test_a_full_disk_fails_and_a_closed_pipe_is_quiet() {
    profile "$HOSTS/shares" deep 1
    assert_status 1 bash -c "${STIPPLE@Q} report profile >/dev/full"
    assert_matches 'cannot write.*No space' stderr
    local closed
    exec {closed}> >(:)
    wait $!
    env --default-signal=PIPE "$STIPPLE" report profile 1>&"$closed" 2>stderr || (($? == 141))
    assert_lacks . stderr
}

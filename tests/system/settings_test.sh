# shellcheck shell=bash
# The STIPPLE_* variables, as people mistype them and as they type them.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# A shell that forks, execs, prints and fails.
FAMILY=(sh -c '/bin/echo child; sh -c "/bin/echo grandchild"; exit 7')

# A process leaves no recording if it has nothing to tell; this one waits for a child.
BRIEF=(sh -c '/bin/true; exit')

# assert_refused VARIABLE ACCEPTED VALUE...
assert_refused() {
    local value
    for value in "${@:3}"; do
        assert_status 7 env "$1=$value" LD_PRELOAD="$LIBRARY" "${FAMILY[@]}"
        assert_equal "$(xargs <stdout)" "child grandchild"
        assert_equal "$(wc -l <stderr)" 1
        [[ $(<stderr) == "stipple: $1=$value: "*"$2"*unprofiled ]] || fail "$(<stderr)"
        assert_equal "$(find . -name '*stipple*')" ""
    done
}

# assert_accepted VARIABLE VALUE...
assert_accepted() {
    local value
    for value in "${@:2}"; do
        assert_status 0 env "$1=$value" STIPPLE_OUT=profile LD_PRELOAD="$LIBRARY" "${BRIEF[@]}"
        assert_equal "$(cat stdout stderr)" ""
        rm profile/sh.*.stipple
    done
}

test_bad_granularity() {
    assert_refused STIPPLE_GRANULARITY "a power of two" 48 0 abc -16 0x 16x 1.5 "1 6" \
        18446744073709551632
}

test_bad_rate() { assert_refused STIPPLE_HZ "1 to 20000" 0 20001 abc -1 99.5 1,000 4294968293; }
test_bad_depth() { assert_refused STIPPLE_DEPTH "1 to 16384" 0 16385 abc -1; }
test_bad_timer() { assert_refused STIPPLE_TIMER "auto, perf or posix" abc perfect 1 "perf posix"; }
test_bad_signal() { assert_refused STIPPLE_SIGNAL PROF abc 0 KILL SIGSEGV 9 32 65 RTMIN+31; }
test_bad_max_size() { assert_refused STIPPLE_MAX_SIZE "64K to 4G" abc 0 63K 5G 1X -1M M; }

test_folder_that_cannot_be_written() {
    touch file
    assert_refused STIPPLE_OUT "a folder that can be written" file file/below /proc/nowhere
}

test_bad_value_stays_text() {
    assert_status 0 env STIPPLE_HZ=$'a\nb\e[31m \xff \xc2\x9b \xed\xa0\x80 \xe0\x80\x80 é€😀 \xe2\x82' \
        LD_PRELOAD="$LIBRARY" true
    assert_equal "$(wc -l <stderr)" 1
    [[ $(<stderr) == 'stipple: STIPPLE_HZ=a?b?[31m ? ?? ??? ??? é€😀 ??: '* ]] || fail "$(<stderr)"
}

test_variants_are_accepted() {
    assert_accepted STIPPLE_GRANULARITY "" " " 1 " 64 " 0x1000 0X40 $'16\r'
    assert_accepted STIPPLE_HZ "" 1 20000 $'\t997\n'
    assert_accepted STIPPLE_DEPTH "" 1 16384 " 64"
    assert_accepted STIPPLE_TIMER "" auto AUTO " Posix "
    assert_accepted STIPPLE_SIGNAL "" PROF sigprof " SIGUSR2 " 27 rtmin+3 SIGRTMAX-1
    assert_accepted STIPPLE_MAX_SIZE "" 64K 64k 65536 "256 MB" 1.5m 1GiB 4G
}

test_variants_take_effect() {
    STIPPLE_HZ=" 0X64 " STIPPLE_GRANULARITY=$' 0X100\r' STIPPLE_DEPTH=" 1" STIPPLE_TIMER=POSIX \
        profile "$HOSTS/shares" deep 5
    assert_between 20 "$(count_in profile/*.csv)" 30 "the count"
    assert_lacks '([^0].|[^0]),[0-9]' profile/*.shares.csv
    assert_share 0 'descend;' 0
}

test_empty_values_are_the_defaults() {
    STIPPLE_OUT='' STIPPLE_HZ='' STIPPLE_DEPTH='' LD_PRELOAD=$LIBRARY "$HOSTS/shares" deep 5
    assert_between 190 "$(count_in stipple.shares.*/*.csv)" 275 "the count"
    assert_share 80 '^_start;.*;leaf$' 100 stipple.shares.*
}

test_chosen_signal_samples_on_each_clock() {
    local signal
    for signal in PROF usr2 RTMIN+3; do
        STIPPLE_OUT=$signal STIPPLE_SIGNAL=$signal profile "$HOSTS/shares" deep 5
        assert_between 190 "$(count_in $signal/*.csv)" 275 "the count with $signal"
    done
}

test_folder_keeps_its_case_and_spaces_and_is_created() {
    STIPPLE_OUT=" My Runs/First " profile "${BRIEF[@]}"
    compgen -G " My Runs/First /sh.*.stipple"
}

test_descendants_share_the_folder_after_chdir() {
    mkdir elsewhere
    # shellcheck disable=SC2016 # the inner shell expands it
    LD_PRELOAD=$LIBRARY sh -c 'cd elsewhere && printenv STIPPLE_OUT && "$@"' sh \
        "$HOSTS/shares" deep 1 >seen
    assert_equal "$(realpath "$(<seen)")" "$(realpath stipple.sh.*)"
    compgen -G 'stipple.sh.*/shares.*.stipple'
    assert_equal "$(ls elsewhere)" ""
}

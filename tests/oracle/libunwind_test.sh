# shellcheck shell=bash
# The library's stacks against libunwind's, on live stacks of real programs.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# Enough that a few stacks in code without tables stay within one in a thousand.
LEAST_SAMPLES=8000

percent_of_log() { awk -v pattern="$1" '$0 ~ pattern { n++ } END { print 100 * n / NR }' log; }

assert_agrees_with_libunwind() {
    local program=$1 samples=0 before
    "$WORKLOADS/$program" >expected
    : >log
    while ((samples < LEAST_SAMPLES)); do
        ORACLE_PROGRAM=$program ORACLE_LOG=$PWD/log STIPPLE_OUT=profile STIPPLE_HZ=2999 \
            LD_PRELOAD="$LIBRARY $BUILD/tests/oracle/liboracle.so" "$WORKLOADS/$program" >output
        cmp output expected
        before=$samples samples=$(wc -l <log)
        ((samples > before)) || fail "the oracle saw no sample of $program"
    done
    assert_lacks ^different log
    # The rest are in assembly that has no tables, such as GMP's under cc1plus.
    assert_between 99.9 "$(percent_of_log '^equal')" 100 "the share of equal stacks"
    assert_between 99 "$(percent_of_log '^[a-z]+ whole')" 100 "the share of whole stacks"
}

test_sqlite3_stacks_equal_libunwinds() { assert_agrees_with_libunwind sqlite3; }
test_python3_stacks_equal_libunwinds() { assert_agrees_with_libunwind python3; }
test_cc1plus_stacks_equal_libunwinds() { assert_agrees_with_libunwind cc1plus; }

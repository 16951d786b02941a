# shellcheck shell=bash
# Files that earlier releases wrote still read as they did.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"
# shellcheck source=tests/fixtures/lib.sh
. "$ROOT/tests/fixtures/lib.sh"

test_each_fixture_gives_its_known_report() {
    local fixture
    stand_in stand-in
    for fixture in "$ROOT"/tests/fixtures/v*/{run,demo.{snapshot,pack,capture,csv}}; do
        describe "$fixture" | diff -u "${fixture%/*}/expected/${fixture##*/}.txt" -
        reported '.notes[]' --binary stand-in "$fixture" >notes
        assert_lacks 'Cut short|Damaged|Left out' notes
    done
}

test_each_file_of_a_run_has_its_part() {
    cp -r "$ROOT/tests/fixtures/v1/run" profile
    local all='[.cpu_seconds, .waiting_seconds, .rows[].name] | @json' kind before
    for kind in names waits summary; do
        before=$(reported "$all")
        rm profile/*."$kind"
        [[ $(reported "$all") != "$before" ]] || fail "the $kind file was not read"
    done
}

# shellcheck shell=bash disable=SC2119
# stipple pause and resume, STIPPLE_PAUSED, STIPPLE_DELAY and STIPPLE_DURATION.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"
# shellcheck source=tests/system/worker.sh
. "$ROOT/tests/system/worker.sh"

test_a_pause_holds_for_forks_and_execs_on_each_clock() {
    start_worker
    work early 200
    stipple pause profile
    for word in late fork spawn exec late; do work "$word" 100; done
    stipple resume profile
    work early 200
    stop_worker
    assert_share 0 ';late' 0
    assert_share 90 ';early' 100
    assert_between 0.3 "$(reported .seconds)" 0.46 "the sampled time"
    assert_between 340 "$(paused_ms)" 470 "the paused time"
    reported '.notes[], .rows[].name' >said
    assert_lacks 'lost: (ring|rec)|\[paus' said
}

test_resume_lifts_the_pause_at_the_start_for_later_programs_too() {
    start_worker "$STIPPLE" run -q --paused -o profile --
    work early 100
    work spawn 100
    assert_equal "$(reported .samples)" 0
    assert_status 0 stipple resume
    assert_matches 'resumed profile' stderr
    work spawn 200
    stop_worker
    assert_share 85 ';late' 100
    assert_between 0.15 "$(reported .seconds)" 0.26 "the sampled time"
}

test_short_programs_in_a_pause_are_not_missing() {
    stipple run -q --paused -o profile -- bash -c 'for i in {1..100}; do /bin/true; done'
    reported '.notes[]' >notes
    assert_matches '\(100%\) ran while sampling was paused' notes
    assert_lacks 'in no sample' notes
}

test_one_recording_stands_for_its_tree() {
    start_worker
    stipple pause profile/*.stipple
    work spawn 100
    stop_worker
    assert_between 80 "$(paused_ms)" 130 "the paused time"
}

test_a_pause_does_not_reach_a_later_run_in_the_folder() {
    start_worker
    stipple pause profile
    stop_worker
    profile "$HOSTS/live_worker" 100
    assert_share 80 ';late' 100
}

test_a_delay_counts_from_the_start_of_the_run() {
    STIPPLE_DELAY=' 1.5 S' start_worker
    work early 30
    sleep 1.5
    work spawn 200
    stop_worker
    assert_share 0 ';early' 0
    assert_between 0.15 "$(reported .seconds)" 0.26 "the sampled time"
}

test_a_duration_counts_from_the_start_of_the_run() {
    start_worker "$STIPPLE" run -q --duration 1500ms -o profile --
    work early 50
    sleep 1.5
    work spawn 200
    assert_status 0 stipple resume profile
    assert_matches 'STIPPLE_DURATION has passed' stderr
    stop_worker
    assert_share 0 ';late' 0
    assert_share 60 ';early' 100
    assert_between 170 "$(paused_ms)" 240 "the paused time"
}

test_bad_times_and_answers_are_refused() {
    assert_status 125 stipple run --delay 10 -- true
    assert_matches 'delay 10: expected a time with its unit' stderr
    assert_status 125 stipple run --duration -1s -- true
    STIPPLE_PAUSED=maybe assert_status 0 profile "$HOSTS/live_worker" 1
    assert_matches 'STIPPLE_PAUSED=maybe: expected 1 or 0' stderr
    STIPPLE_PAUSED=' Off' STIPPLE_DELAY=0 STIPPLE_DURATION=.5h profile "$HOSTS/live_worker" 50
    assert_share 60 ';late' 100
}

test_says_when_there_is_nothing_to_control() {
    profile "$HOSTS/live_worker" 20
    md5sum profile/* >before
    assert_status 1 stipple pause profile
    assert_matches 'nothing in profile is running' stderr
    md5sum profile/* | cmp - before
    assert_status 1 stipple resume before
    assert_matches 'no recording in before' stderr
    assert_status 1 stipple pause absent
    assert_matches 'cannot open absent: No such file' stderr
}

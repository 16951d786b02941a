# shellcheck shell=bash disable=SC2016 # inner shells expand the quoted commands
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

count() { { compgen -G "$1" || true; } | wc -l; }

await_file() {
    for _ in {1..3000}; do
        [[ ! -s $1 ]] || return 0
        sleep 0.01
    done
    fail "$1 never appeared"
}

test_reports_on_stderr_and_leaves_a_profile_on_each_clock() {
    assert_status 0 stipple run "$HOSTS/run_endings" 0 0
    assert_equal "$(cat stdout)" ""
    assert_matches 'sampled of .* CPU' stderr
    assert_matches 'work_and_die' stderr
    assert_matches 'the profile is in stipple\.run_endings\.[0-9]+;' stderr
    assert_equal "$(count 'stipple.run_endings.*/*.stipple')" 1
    assert_share 80 work_and_die 100 stipple.run_endings.*
}

test_passes_on_input_output_and_arguments() {
    echo fed | assert_status 3 stipple run -q sh -c 'cat; printf "[%s]" "$@"; exit 3' - \
        -o -- --help '' $'\xff'
    assert_equal "$(cat stdout stderr)" $'fed\n[-o][--][--help][][\xff]'
    assert_status 0 stipple run -q -- echo -- -q
    assert_equal "$(cat stdout)" "-- -q"
}

test_command_inherits_descriptors_and_signal_state() {
    local launch=(env --ignore-signal='CHLD,HUP' --block-signal='USR1,TERM')
    local state=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    assert_equal "$("${launch[@]}" "$STIPPLE" run -q "${state[@]}")" \
        "$("${launch[@]}" "${state[@]}")"
    assert_status 5 "${launch[@]}" "$STIPPLE" run sh -c 'exit 5'
    assert_equal "$(stipple run ls /proc/self/fd 7</dev/null <&- 2>&-)" \
        "$(command ls /proc/self/fd 7</dev/null <&- 2>&-)"
}

test_reader_sees_the_end_when_the_command_closes_its_output() {
    mkfifo seen
    "$STIPPLE" run -q sh -c 'exec >&-; read -r line <seen' | { cat && echo >seen; }
}

test_fails_as_env_does() {
    touch plain
    assert_status 127 stipple run no-such-command
    assert_matches 'no-such-command: No such file' stderr
    assert_status 126 stipple run ./plain
    assert_status 125 stipple run
    assert_status 125 stipple run --nonsense true
    assert_status 125 stipple run -o plain/profile true
    assert_matches 'plain/profile: Not a directory' stderr
    assert_equal "$(count 'stipple.*')" 0
}

test_bad_settings_start_nothing() {
    local flag
    for flag in hz=0 granularity=48 depth=abc timer=sundial signal=KILL max-size=1; do
        assert_status 125 stipple run "--$flag" touch started
        assert_matches "--${flag/=/ }: expected" stderr
    done
    STIPPLE_HZ=abc assert_status 125 stipple run touch started
    assert_matches 'STIPPLE_HZ=abc: expected' stderr
    assert_equal "$(echo *)" "stderr stdout"
}

test_flags_override_the_environment() {
    STIPPLE_HZ=abc STIPPLE_DEPTH=9 STIPPLE_OUT=other LD_PRELOAD=libm.so.6 \
        "$STIPPLE" run -q --hz 99 -o 'a b/c' printenv STIPPLE_{HZ,DEPTH,OUT} LD_PRELOAD >seen
    assert_equal "$(cat seen)" \
        "$(printf '%s\n' 99 9 "$(pwd -P)/a b/c" "libm.so.6:$(realpath "$LIBRARY")")"
}

test_finds_the_library_when_installed_under_any_path() {
    mkdir -p 'a b:c'/{bin,lib}
    cp "$STIPPLE" 'a b:c/bin'
    assert_status 125 'a b:c/bin/stipple' run true
    assert_matches 'cannot find libstipple.so' stderr
    cp "$LIBRARY" 'a b:c/lib'
    XDG_CACHE_HOME=$PWD/cache assert_status 0 'a b:c/bin/stipple' run "$HOSTS/run_endings" 0 0
    assert_matches work_and_die stderr
    XDG_CACHE_HOME="$PWD/c d" assert_status 125 'a b:c/bin/stipple' run true
    assert_matches 'XDG_CACHE_HOME' stderr
}

test_dies_by_the_same_signal_after_reporting() {
    local signal
    for signal in 2 9 11 15; do
        env --default-signal python3 -c \
            'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
            "$STIPPLE" run "$HOSTS/run_endings" 0 "$signal" >status 2>stderr
        assert_equal "$(cat status)" "-$signal"
        assert_matches work_and_die stderr
    done
}

test_each_signal_arrives_once_and_jobs_stop() {
    local how
    for how in alone group ctrl-c ctrl-z stop-alone stop-group; do
        "$HOSTS/run_signals" "$how" 2>stderr || fail "$how: $(cat stderr)"
        assert_matches 'sampled of' stderr
    done
}

test_killing_stipple_kills_the_command() {
    mkfifo held
    "$STIPPLE" run sh -c 'echo up >started; exec sleep 100' >held &
    local job=$!
    {
        await_file started
        kill -KILL "$job"
        timeout 30 cat
    } <held
}

test_completes_what_killed_processes_left_on_each_clock() {
    assert_status 137 stipple run -o profile --granularity 16 "$HOSTS/run_endings" 3 9
    assert_equal "$(count 'profile/run_endings.*.run_endings.csv')" 4
    assert_between 4096 "$(stat -c %s profile/*.stipple)" 1000000 "the recording's size"
    local total='/^0x/ { sum += $2 } END { print sum }'
    assert_equal "$(awk -F, "$total" profile/*.run_endings.csv)" \
        "$(stipple export --format csv --module run_endings profile | awk -F, "$total")"
    cat profile/*.csv >all
    assert_lacks '^0x.*[^0],' all
}

test_overwrites_nothing_and_follows_no_symlink() {
    echo mine >target
    assert_status 137 stipple run -o profile sh -c '
        ln -s ../target profile/run_endings.$$.run_endings.csv
        ln -s ../target profile/link.stipple
        mkfifo profile/pipe.stipple
        exec "$0" 0 9' "$HOSTS/run_endings"
    assert_equal "$(cat target)" mine
    assert_matches '^Address,Count' profile/run_endings.*.1.run_endings.csv
    assert_matches work_and_die stderr
}

test_names_in_a_recording_stay_inside_the_folder() {
    # The first such name in the file is the header's.
    assert_status 0 stipple run -o profile sh -c '"$0" 0 9
        at=$(head -c 4096 profile/run_e*.stipple | grep -abo run_endings | sed "s/:.*//;q")
        printf ../ | dd of="$(echo profile/run_e*.stipple)" bs=1 seek="$at" conv=notrunc' \
        "$HOSTS/run_endings"
    assert_equal "$(count '*.csv')" 0
    assert_equal "$(count 'profile/..\?_endings.*.run_endings.csv')" 1
}

test_leaves_a_daemon_recording() {
    mkfifo go
    assert_status 0 stipple run -o profile sh -c '
        sh -c "echo up >started; read -r line <go; \"\$0\" 0 0; echo \$? >ended" "$0" &
        until [ -s started ]; do sleep 0.01; done' "$HOSTS/run_endings"
    echo >go
    assert_matches 'still recording' stderr
    await_file ended
    assert_equal "$(cat ended)" 0
    assert_share 50 work_and_die 100
}

test_runs_share_a_folder() {
    local jobs=() job
    for job in 1 2 3 4; do
        assert_status 137 stipple run -q -o profile "$HOSTS/run_endings" 1 9 &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    assert_equal "$(count 'profile/*.run_endings.csv')" 8
    assert_equal "$(count 'profile/run.*.summary')" 4
    stipple report profile >printed
    assert_matches 'sampled of 1\.[0-4][0-9] s CPU' printed
}

test_says_why_a_static_program_has_no_samples() {
    cp "$HOSTS/run_static" fixed
    printf '#! %s -x\n' "$PWD/fixed" >script
    chmod +x script
    local command
    for command in fixed script; do
        PATH=$PWD:$PATH assert_status 7 stipple run -o "$command.profile" "$command"
        assert_matches 'fixed.*static' stderr
        stipple report "$command.profile" >printed 2>&1
        assert_matches 'fixed.*static' printed
        assert_matches 'of (0\.[23][0-9] s|[23][0-9][0-9] ms) CPU' printed
    done
}

test_a_failure_to_report_keeps_the_status() {
    assert_status 4 stipple run -o profile sh -c 'rm -r profile; exit 4'
    assert_matches 'folder .*/profile was deleted or moved' stderr
    assert_equal "$(wc -l <stderr)" 1
    local status=0
    stipple run sh -c 'exit 4' 2>/dev/full || status=$?
    assert_equal "$status" 4
    stipple run true >&- 2>&-
}

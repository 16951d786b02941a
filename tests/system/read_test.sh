# shellcheck shell=bash
# What the command takes as a PROFILE.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# record FOLDER [STEPS]
record() { STIPPLE_OUT=$1 profile bash -c "for ((i = 0; i < ${2:-40000}; i++)); do :; done"; }

samples_in() { reported .samples "$@"; }

write_histogram() {
    nm "$HOSTS/shares" | awk 'BEGIN { print "Address,Count" }
        $3 == "half" { print "0x" $1 ",30" } $3 == "fifth" { print "0x" $1 ",10" }' >"$1"
}

test_inputs_add_up_and_count_once() {
    record all/a
    record all/b
    local a b
    a=$(count_in all/a/*.csv) b=$(count_in all/b/*.csv)
    assert_between 1 "$a" 1e6
    assert_equal "$(samples_in all/a)" "$a"
    assert_equal "$(samples_in all)" $((a + b))
    ln all/a/*.stipple no-suffix
    assert_equal "$(samples_in no-suffix all/a all/b ./all)" $((a + b))
    assert_equal "$(samples_in <(cat no-suffix))" "$a"
}

test_none_means_the_newest() {
    assert_status 1 stipple report
    assert_matches 'no profile.*stipple run' stderr
    record stipple.a.1
    record chosen 120000
    touch -d yesterday stipple.a.1/*
    assert_equal "$(stipple report --json | jq .samples)" "$(count_in chosen/*.csv)"
    touch -d tomorrow stipple.a.1/*
    assert_equal "$(stipple report --json | jq .samples)" "$(count_in stipple.a.1/*.csv)"
}

test_the_newest_is_told_by_content_and_named() {
    record old
    touch -d yesterday old/*
    record new
    mv new/*.stipple new/renamed
    mkdir other
    seq 1000 >other/text.stipple
    assert_status 0 stipple report --json
    assert_equal "$(<stderr)" 'stipple: reading the newest profile, in new/'
    assert_equal "$(jq .samples stdout)" "$(count_in new/*.csv)"
}

test_a_finished_run_reads_as_whole() {
    STIPPLE_TIMER=posix profile "$HOSTS/shares" functions
    stipple report profile >stdout
    assert_lacks 'Not profiled|Killed|Damaged|Cut short|Still running|Left out|Hz rather' stdout
    assert_equal "$(reported '.sampled_seconds > 0.5 and .cpu_seconds >= 1')" true
}

test_a_live_recording_grows_and_outlasts_a_kill() {
    STIPPLE_OUT=profile LD_PRELOAD=$LIBRARY bash -c 'while ((SECONDS < 60)); do :; done' &
    local pid=$! count=0
    while ((count < 200)); do
        kill -0 $pid
        count=$(reported .samples 2>/dev/null) || count=0
    done
    kill -STOP $pid
    stipple report profile >live
    kill -KILL $pid
    wait $pid 2>/dev/null || true
    stipple report profile >killed
    assert_matches 'Still running: bash' live
    assert_matches 'Ended without libc.s exit: bash' killed
    assert_lacks 'Damaged|Cut short|Still running' killed
    assert_between "$count" "$(samples_in profile)" 60000
}

test_a_cut_recording_gives_only_true_stacks() {
    record profile 200000
    stipple export --format folded profile >whole
    local size tenths
    size=$(stat -c %s profile/*.stipple)
    for tenths in 6 7 8; do
        head -c $((size * tenths / 10)) profile/*.stipple >part.stipple
        assert_status 0 stipple export --format folded part.stipple
        assert_matches 'Cut short: part.stipple' stderr
        awk '{ count = $NF; $NF = "" } NR == FNR { whole[$0] = count; next }
            count > whole[$0] { print "not in the whole: " $0; exit 1 }' whole stdout
    done
    assert_between 1 "$(samples_in part.stipple)" "$(samples_in profile)"
}

test_one_bad_recording_does_not_cost_the_others() {
    record profile
    cp profile/*.stipple newer
    printf '\011' | dd of=newer bs=1 seek=8 conv=notrunc status=none
    assert_status 1 stipple report newer
    assert_matches 'newer has format version 9' stderr
    mv newer profile
    truncate -s 256M profile/starting.1.stipple
    mkfifo profile/pipe.stipple
    assert_equal "$(samples_in profile)" "$(count_in profile/*.csv)"
    reported '.notes[]' >notes
    assert_matches 'version 9.*starting.1.stipple has no header' notes
}

test_an_emptied_pack_in_a_folder_is_named() {
    profile "$HOSTS/shares" deep 1
    touch profile/node.pack profile/other
    head -c 100 /dev/zero >profile/of-git.pack
    reported '.notes[]' profile >notes
    assert_matches 'profile/node.pack is cut short' notes
    assert_lacks 'profile/other|of-git' notes
    assert_status 0 stipple pack -o profile/node.pack profile
}

# In a user namespace, not even root may pass over a folder's mode.
test_a_subfolder_that_cannot_be_opened_is_named_and_costs_no_other() {
    profile "$HOSTS/shares" deep 1
    mkdir -p profile/closed profile/listed only/closed
    chmod 000 profile/closed only/closed
    chmod 444 profile/listed
    assert_status 0 unshare -U "$BUILD/stipple" report profile
    assert_matches 'cannot open profile/closed.*cannot open profile/listed' stdout
    assert_matches '%.* leaf\b' stdout
    assert_status 1 unshare -U "$BUILD/stipple" report only
    assert_matches 'cannot open only/closed: Permission denied' stderr
    chmod 755 profile/closed profile/listed only/closed
}

test_pause_passes_over_a_newer_pack() {
    profile "$HOSTS/shares" deep 1
    stipple pack -o newer.pack profile
    assert_status 1 stipple pause
    assert_matches ' profile' stderr
    assert_lacks 'newer.pack|no recording' stderr
}

test_a_short_option_may_touch_its_value() {
    assert_status 0 stipple run -q -oprofile echo -oother -n0
    assert_equal "$(cat stdout)" '-oother -n0'
    stipple run -q -o -ofolder true
    [[ -d profile && -d ./-ofolder ]]
    stipple run -q -o profile "$HOSTS/shares" deep 1
    assert_equal "$(stipple report -n0 profile)" "$(stipple report -n 0 profile)"
    assert_equal "$(reported '.rows | length' profile -n2)" 2
    assert_equal "$(reported '.rows | length' -n=1 profile)" 1
    assert_status 2 stipple html -output page.html profile
}

test_histograms_need_their_binary() {
    write_histogram a.csv
    assert_status 2 stipple report a.csv
    assert_matches 'a.csv is a histogram.*--binary' stderr
    assert_status 1 stipple report --binary a.csv a.csv
    assert_matches 'not an ELF file' stderr
    sed 's/,/;/; s/$/\r/' a.csv | iconv -t UTF-16 >b.txt
    assert_equal "$(reported '.rows[0] | "\(.name) \(.self)"' --binary "$HOSTS/shares" a.csv b.txt)" \
        'half 60'
    echo 0x7fff0001,10 >>a.csv
    reported '.notes[]' --binary "$HOSTS/shares" a.csv >notes
    assert_matches '^10 of .*20.0%.* outside' notes
}

test_a_folder_of_histograms_gives_those_of_the_binary() {
    mkdir profile
    write_histogram profile/shares.1.shares.csv
    write_histogram profile/shares.1.libc.so.6.csv
    assert_equal "$(samples_in --binary "$HOSTS/shares" profile)" 40
    reported '.notes[]' --binary "$HOSTS/shares" profile/* >notes
    assert_matches 'another file than --binary: profile/shares.1.libc.so.6.csv' notes
}

test_other_files_are_refused() {
    mkdir empty
    touch nothing
    local path
    for path in empty nothing missing /dev/null "$LIBRARY"; do
        assert_status 1 stipple report "$path"
        grep -qF "$path" stderr
    done
}

# shellcheck shell=bash
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

profile_two_modules() { profile "$HOSTS/shares" plugin "$HOSTS/libshares.so"; }

test_folded_stacks_hold_every_sample() {
    profile "$HOSTS/shares" deep 2
    stipple export profile --format folded -o stacks
    assert_matches ';main;deep;descend;descend;leaf[^ ]* [0-9]+$' stacks
    assert_equal "$(awk '{ sum += $NF } END { print sum }' stacks)" "$(reported .samples)"
}

test_csv_equals_what_the_library_wrote() {
    STIPPLE_GRANULARITY=16 profile_two_modules
    assert_status 0 stipple export --format csv profile
    cmp stdout profile/*.shares.csv
    assert_matches 'exporting shares.*--module' stderr
    stipple export --format csv --module libshares profile | cmp - profile/*.libshares.so.csv
    stipple export --format csv -o all/ profile
    cmp all/shares.csv profile/*.shares.csv
    cmp all/libshares.so.csv profile/*.libshares.so.csv
}

test_csv_at_any_granularity() {
    STIPPLE_GRANULARITY=4096 profile "$HOSTS/shares" deep 1
    assert_equal "$(stipple export --format csv --granularity 0x100000 profile | tail -n +2)" \
        "0x0,$(reported '.rows[0].self' --by module profile)"
    assert_matches "^$(reported '.rows[0] | "\(.name),\(.self)"' --by address profile)$" \
        <(stipple export --format csv --granularity 1 profile)
}

test_a_failure_leaves_the_old_file() {
    profile "$HOSTS/shares" deep 200
    mkdir out
    echo old >out/file
    assert_status 1 stipple export --format csv --module shraes -o out/file profile
    assert_matches 'did you mean shares\?' stderr
    (
        ulimit -f 1
        assert_status 1 stipple export --format folded -o out/file profile
    )
    assert_matches 'cannot write .*out/file: File too large' stderr
    assert_equal "$(ls -A out) $(cat out/file)" "file old"
    assert_status 1 stipple export --format folded -o missing/file profile
    assert_matches 'missing/file: No such' stderr
}

test_output_follows_a_link_and_keeps_permissions() {
    profile "$HOSTS/shares" deep 1
    install -m 600 /dev/null private
    ln -s private link
    stipple export --format folded -o link profile
    assert_matches ';leaf' private
    assert_equal "$(stat -c %a private)" 600
}

test_output_to_stdout_by_name_appends() {
    profile "$HOSTS/shares" deep 1
    echo earlier >log
    stipple export --format folded -o /dev/stdout profile >>log
    assert_matches '^earlier$' log
    assert_matches ';leaf' log
}

test_binary_formats_stay_off_a_terminal() {
    profile "$HOSTS/shares" deep 1
    for format in pprof gmon; do
        assert_status 2 script -qec "${STIPPLE@Q} export --format $format profile" /dev/null
        assert_matches "$format is a binary format; give -o FILE" stdout
    done
    stipple export --format pprof profile | gzip --test
}

test_no_samples_give_a_message_and_no_file() {
    echo Address,Count >empty.csv
    for format in speedscope firefox callgrind gmon; do
        assert_status 1 stipple export --format $format -o out --binary "$HOSTS/shares" empty.csv
        assert_matches 'no samples to export' stderr
        [[ ! -e out ]]
    done
}

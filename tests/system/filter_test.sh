# shellcheck shell=bash
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# row NAME MEMBER [OPTION...]: a member of a row of the report on ./profile.
row() { reported ".rows[] | select(.name == \"$1\").$2" "${@:3}" profile; }

test_a_function_keeps_its_stacks_and_the_report_says_so() {
    profile "$HOSTS/shares" functions
    assert_equal "$(reported .samples --function half profile)" "$(row half total)"
    assert_equal "$(reported .samples --function half --function fifth profile)" \
        $(($(row half total) + $(row fifth total)))
    assert_equal "$(reported .filter.whole_samples --function half profile)" "$(reported .samples)"
    assert_equal "$(reported .filter)" null
    assert_status 0 stipple report --function half profile
    assert_matches 'Filtered to function half: 0\.[0-9]+ of [0-9.]+ s' stdout
    stipple export --format csv --function half -o half.csv profile
    assert_between 1 "$(count_in half.csv)" "$(row half total)"
    assert_status 1 stipple report --function hafl profile
    assert_matches 'did you mean half\?' stderr
}

test_a_module_means_the_same_in_every_command() {
    profile "$HOSTS/shares" plugin "$HOSTS/libshares.so"
    local count
    count=$(count_in profile/*.libshares.so.csv)
    assert_equal "$(reported .samples --module libshares profile)" "$count"
    assert_status 0 stipple export --format folded --module libshares profile
    assert_equal "$(awk '{ sum += $NF } END { print sum }' stdout)" "$count"
    assert_matches 'Filtered to module libshares' stderr
    assert_status 2 stipple export --format csv --module shares --module libshares profile
}

test_threads_and_processes_by_name_or_id() {
    profile "$HOSTS/shares" threads
    local north
    north=$(row north self --by thread)
    assert_equal "$(reported .samples --thread ' North' profile)" "$north"
    assert_equal "$(reported .samples --thread "$(row north tid --by thread)" profile)" "$north"
    assert_equal "$(reported .samples --process shares --thread north profile)" "$north"
    assert_equal "$(reported .samples --process "$(row shares pid --by process)" profile)" \
        "$(reported .samples)"
    assert_status 1 stipple report --thread nroth profile
    assert_matches 'did you mean north\?' stderr
    assert_status 1 stipple report --process nginx profile
    assert_matches "no process 'nginx'; pick shares" stderr
}

test_a_time_range_on_each_clock() {
    profile "$HOSTS/shares" functions
    # However busy the machine is, half takes the first 500 ms and fifth starts after 800.
    assert_equal "$(row fifth total --to 700ms)" ""
    assert_equal "$(row fifth total --from 0.7s)" "$(row fifth total)"
    assert_status 1 stipple report --from 1h profile
    assert_matches 'leaves no samples.*spans [0-9.]+ s' stderr
    assert_status 2 stipple report --from 5 profile
    assert_matches "bad --from '5'.*500ms" stderr
}

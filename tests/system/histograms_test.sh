# shellcheck shell=bash
# The Address,Count files that the library writes at exit.
# shellcheck source=tests/system/histograms.sh
. "$ROOT/tests/system/histograms.sh"

test_names_and_format_on_each_clock() {
    profile "$HOSTS/shares" plugin "$HOSTS/libshares.so"
    local stem
    stem=$(basename profile/*.stipple .stipple)
    [[ $stem =~ ^shares\.[0-9]+$ ]]
    assert_histogram "profile/$stem.shares.csv" 1
    assert_histogram "profile/$stem.libshares.so.csv" 1
}

test_addresses_agree_with_nm_on_each_clock() {
    profile "$HOSTS/shares" functions
    assert_between 450 "$(count_in_symbol half "$HOSTS/shares" profile/*.shares.csv)" 550
    assert_between 250 "$(count_in_symbol three_tenths "$HOSTS/shares" profile/*.shares.csv)" 350
    assert_between 150 "$(count_in_symbol fifth "$HOSTS/shares" profile/*.shares.csv)" 250
}

test_addresses_are_those_of_instructions() {
    profile "$HOSTS/shares" deep 1
    objdump -d "$HOSTS/shares" | sed -nE 's/^ +([0-9a-f]+):\t.*\t.*/0x\1/p' | sort >instructions
    assert_histogram profile/*.shares.csv 1
    assert_equal "$(sed '1d; s/,.*//' profile/*.shares.csv | sort | comm -23 - instructions)" ""
}

test_addresses_of_a_fixed_position_program_agree_with_nm() {
    cc -O2 -no-pie -Wl,--section-start=.far=0x2000000 "$ROOT/tests/hosts/segments.c" -o host
    profile ./host
    assert_between 340 "$(count_in_symbol in_text host profile/*.host.csv)" 460
    assert_between 340 "$(count_in_symbol in_far host profile/*.host.csv)" 460
}

# rounded GRANULARITY <CSV: the same histogram in wider buckets.
rounded() {
    local address count
    sed 1d | while IFS=, read -r address count; do echo "$((address / $1 * $1)) $count"; done |
        awk '{ sum[$1] += $2 } END { for (at in sum) print at, sum[at] }' | sort -n |
        xargs printf '0x%x,%d\n' | sed '1i Address,Count'
}

test_granularity_rounds_down_and_agrees_with_export() {
    local granularity
    for granularity in 1 16 64 0x1000 0x100000000; do
        STIPPLE_OUT=$granularity STIPPLE_GRANULARITY=$granularity profile "$HOSTS/shares" functions
        assert_histogram $granularity/*.shares.csv $granularity
        stipple export --format csv --module shares $granularity | diff - $granularity/*.shares.csv
        stipple export --format csv --module shares --granularity 1 $granularity >exact
        assert_between 2 "$(sed 1d exact | wc -l)" 1000 "the number of exact addresses"
        rounded $granularity <exact | diff - $granularity/*.shares.csv
    done
}

test_threads_add_up_in_one_file_on_each_clock() {
    profile "$HOSTS/shares" threads
    assert_between 900 "$(count_in_symbol leaf "$HOSTS/shares" profile/*.shares.csv)" 1050
}

test_module_without_samples_gets_no_file() {
    STIPPLE_OUT=profile LD_PRELOAD="$LIBRARY $HOSTS/libshares.so" "$HOSTS/shares" deep 1
    assert_histogram profile/*.shares.csv 1
    assert_equal "$(find profile -name '*libshares*')" ""
}

test_runs_that_share_a_folder_add_up() {
    profile "$HOSTS/shares" deep 1
    sha256sum profile/* >first
    profile "$HOSTS/shares" deep 1
    sha256sum --quiet --check first
    assert_between 430 "$(count_in profile/*.shares.csv)" 530
    stipple export --format csv --module shares profile >both
    assert_equal "$(count_in both)" "$(count_in profile/*.shares.csv)"
}

test_killed_program_gets_its_histogram_from_export() {
    # At its hard limit of CPU time, a process gets SIGKILL.
    assert_status 137 prlimit --cpu=1 env STIPPLE_OUT=profile LD_PRELOAD="$LIBRARY" \
        bash -c 'while :; do :; done'
    assert_equal "$(find profile -name '*.csv')" ""
    stipple export --format csv --module bash --granularity 64 profile >exported
    assert_histogram exported 64
    assert_between 100 "$(count_in exported)" 1100
}

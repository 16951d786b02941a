# shellcheck shell=bash
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

hotspots() { "$ROOT/scripts/stipple-hotspots" "$@"; }

# inside FUNCTION: the address of its second byte.
inside() { printf '0x%x' $((0x$(nm "$HOSTS/shares" | awk -v name="$1" '$3 == name { print $1 }') + 1)); }

test_histograms_add_up_to_functions_by_share() {
    printf 'Address,Count\n%s,10\n%s,25\n' "$(inside half)" "$(inside fifth)" >one.csv
    printf 'Address,Count\n%s,65\n' "$(inside half)" >'two more.csv'
    assert_status 0 hotspots one.csv --binary "$HOSTS/shares" 'two more.csv'
    assert_equal "$(awk '$1 ~ /%$/ { print $1, $2, $3 }' stdout)" $'75.0% 75 half\n25.0% 25 fifth'
}

test_reads_what_the_library_wrote() {
    STIPPLE_GRANULARITY=16 profile "$HOSTS/shares" deep 1
    assert_status 0 hotspots --binary "$HOSTS/shares" profile/*.shares.csv
    assert_matches '^ *(9[0-9]|100)\.[0-9]% +[0-9]+ +leaf +shares$' stdout
}

test_a_coarse_bucket_is_not_blamed_on_one_function() {
    STIPPLE_GRANULARITY=1024 profile "$HOSTS/shares" deep 1
    assert_status 0 hotspots --binary "$HOSTS/shares" profile/*.shares.csv
    assert_matches 'buckets that span several functions' stdout
    assert_matches '^ *[0-9.]+% .* or ' <(grep -m 1 '^ *[0-9.]*%' stdout)
}

test_usage() {
    assert_status 0 hotspots --help
    assert_matches '^Example' stdout
    assert_status 2 hotspots one.csv
    assert_matches 'with --binary ELF' stderr
    assert_status 2 hotspots --binary "$HOSTS/shares"
    assert_matches 'at least one CSV' stderr
    assert_status 1 hotspots --binary "$HOSTS/shares" missing.csv
    assert_matches missing.csv stderr
}

test_finds_stipple_in_a_checkout_or_installed() {
    printf 'Address,Count\n%s,1\n' "$(inside half)" >one.csv
    mkdir -p scripts build bin lib/stipple links
    cp "$ROOT"/scripts/{stipple-hotspots,common.sh} scripts
    cp "$ROOT/scripts/common.sh" lib/stipple
    ln -s ../bin/stipple-hotspots links/hot
    cp "$ROOT/scripts/stipple-hotspots" "$STIPPLE" bin
    cp "$STIPPLE" build
    STIPPLE='' assert_status 0 scripts/stipple-hotspots --binary "$HOSTS/shares" one.csv
    rm -r build
    STIPPLE='' assert_status 0 bin/stipple-hotspots --binary "$HOSTS/shares" one.csv
    STIPPLE='' assert_status 0 links/hot --binary "$HOSTS/shares" one.csv
    STIPPLE='' PATH=$PWD/bin:$PATH assert_status 0 scripts/stipple-hotspots --binary "$HOSTS/shares" one.csv
    STIPPLE=/missing assert_status 1 bin/stipple-hotspots --binary "$HOSTS/shares" one.csv
    assert_matches 'not a program' stderr
}

# shellcheck shell=bash
# Each export is read by the tool that it is for, which must show what `stipple report` does.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

# Each totals_in_FORMAT prints lines "TOTAL<tab>FUNCTION" for ./exported, in milliseconds or counts.

pprof() { go tool pprof -symbolize=none "$@" exported; }

totals_in_pprof() {
    pprof -top -nodefraction=0 -unit=ms |
        sed -nE 's/ \((partial-)?inline\)$//; s/^ *(\S+ +){3}([0-9.]+)(ms)? +\S+%  (.*)/\2\t\4/p'
}

totals_in_speedscope() {
    node "$ROOT/tests/heavy/speedscope.mjs" exported |
        awk -F '\t' '{ gsub(/,/, "", $1); print $1 * ($1 ~ /µs/ ? 0.001 : $1 ~ /[0-9]s/ ? 1000 : 1) "\t" $2 }'
}

firefox() {
    PROFILER_CLI_SESSION_DIR=$PWD/daemon PROFILER_CLI_NO_SYMBOLICATE=1 \
        "$ROOT/tests/node_modules/.bin/profiler-cli" "$@" --session test
}

# Lasts until the shell, or subshell, ends.
open_in_firefox() {
    trap 'firefox stop >&2' EXIT
    firefox load exported 2>refusal >&2 && return
    # It gives its daemon half a second to start, which a busy machine overruns.
    assert_matches 'did not become ready' refusal
    for _ in {1..60}; do
        firefox thread list >/dev/null 2>&1 && return
        sleep 0.5
    done
    fail "the daemon did not load the file: $(cat daemon/*.log)"
}

totals_in_thread() {
    firefox thread functions --thread "$1" --limit 0 --json |
        jq -r '.functions[] | "\(.totalSamples)\t\(.name)"'
}

totals_in_firefox() (
    open_in_firefox
    for thread in $(firefox thread list --json | jq -r '.threads[].threadHandle'); do
        totals_in_thread "$thread"
    done
)

totals_in_callgrind() {
    callgrind_annotate --auto=no --inclusive=yes --threshold=100 exported >annotated 2>warnings
    assert_lacks . warnings
    local unit=1
    grep -q '^events: Samples' exported || unit=1000000
    sed -nE 's/^ *([0-9,]+) \( *[0-9.]+%\)  [^:]*:(.*) \[(\[.*\]|[^[]*)\]$/\1\t\2/p' annotated |
        awk -F '\t' -v unit=$unit '{ gsub(/,/, "", $1); print $1 / unit "\t" $2 }'
}

totals_in_gmon() {
    gprof -b "$HOSTS/shares" exported >flat
    awk '$1 ~ /^[0-9.]+$/ { print $3 * unit "\t" $NF }
        /^Each sample/ { unit = /seconds/ ? 1000 : 1 }' flat
}

total_of() { NAME=$1 awk -F '\t' '$2 == ENVIRON["NAME"] { sum += $1 } END { print sum + 0 }' totals; }

# assert_total FUNCTION EXPECTED [MARGIN]: the least margin is for speedscope's three digits.
assert_total() {
    local low high
    read -r low high < <(jq -nr "(${3:-0.01} + $2 / 150) as \$margin | \"\($2 - \$margin) \($2 + \$margin)\"")
    assert_between "$low" "$(total_of "$1")" "$high" "the total of $1" || fail "$(cat totals)"
}

# read_back FORMAT PROFILE...
read_back() {
    stipple export --format "$1" -o exported "${@:2}"
    "totals_in_$1" >totals
}

# assert_totals_as_reported FIELD MARGIN NAMES PROFILE...: for the functions that match NAMES.
# Tools differ on a name that two modules share, as clock_gettime of libc and of the vDSO do.
assert_totals_as_reported() {
    local total name
    reported ".rows | group_by(.name)[] | select(length == 1)[] | select(.name | test(\"$3\")) |
        \"\($1) \(.name)\"" "${@:4}" >expected
    assert_matches . expected
    while read -r total name; do assert_total "$name" "$total" "$2"; done <expected
}

# Two rates, so that samples differ in weight; recursion; threads; and a known split of 5:3:2.
profile_known_split() {
    profile "$HOSTS/shares" functions
    profile "$HOSTS/shares" deep 20
    STIPPLE_HZ=200 profile "$HOSTS/shares" threads
}

assert_known_split() {
    assert_total half 500 50
    assert_total three_tenths 300 50
    assert_total fifth 200 50
    assert_total leaf 1250 100
}

assert_reads_a_run() {
    profile_known_split
    read_back "$1" profile
    assert_known_split
    assert_totals_as_reported '.total_seconds * 1000' 0.01 . profile
}

assert_reads_a_histogram() {
    profile "$HOSTS/shares" deep 1
    local input=(--binary "$HOSTS/shares" profile/*.shares.csv)
    read_back "$1" "${input[@]}"
    assert_totals_as_reported .self 0.01 "^${2:-churn}\$" "${input[@]}" "${@:3}"
}

assert_reads_awkward_cases() {
    "$BUILD/tests/heavy/awkward_pack" >pack
    read_back "$1" pack
    assert_totals_as_reported '.total_seconds * 1000' 0.01 '^(?!twin)' pack
    assert_total even 440
    assert_total odd 400
    assert_total '[lost: ring full]' 60
    assert_total '(9) "a\b"\x0afn=\x1b[1m\xff café' 120
    [[ $1 == pprof ]] || assert_total '[wait: read]' 300
}

test_pprof_reads_a_run() {
    assert_reads_a_run pprof
    assert_matches '^ +[0-9]+: 0x[0-9a-f]+ M=1 churn .*host.h:[0-9]+ ' <(pprof -raw)
    assert_matches "^1: 0x[0-9a-f/x]+ $HOSTS/shares $(reported '.rows[0].build_id' --by module profile) " <(pprof -raw)
    assert_matches 'churn \(inline\)' <(pprof -top)
    assert_matches ': north$' <(pprof -tags)
}

test_pprof_reads_a_histogram() { assert_reads_a_histogram pprof; }

test_pprof_reads_awkward_cases() {
    assert_reads_awkward_cases pprof
    assert_matches 'accounting for 300ms, 30.00% of 1000ms' <(pprof -top -unit=ms -tagfocus=wait=read)
    assert_matches 'accounting for 200ms' <(pprof -top -unit=ms -tagfocus=label=tenant)
    assert_matches 'of 700ms total' <(pprof -top -unit=ms -sample_index=cpu)
    assert_matches '^An odd\\x0anote\.$' <(pprof -comments)
}

test_pprof_reads_an_empty_profile() {
    echo Address,Count >empty.csv
    stipple export --format pprof -o exported --binary "$HOSTS/shares" empty.csv
    assert_matches '^samples/count' <(pprof -raw)
}

test_speedscope_reads_a_run() { assert_reads_a_run speedscope; }
test_speedscope_reads_a_histogram() { assert_reads_a_histogram speedscope; }
test_speedscope_reads_awkward_cases() { assert_reads_awkward_cases speedscope; }

test_firefox_reads_a_run() { assert_reads_a_run firefox; }
test_firefox_reads_a_histogram() { assert_reads_a_histogram firefox; }

test_firefox_reads_awkward_cases() {
    assert_reads_awkward_cases firefox
    open_in_firefox
    firefox thread list --json | jq -r '.threads[] | "\(.cpuMs)\t\(.name)"' >totals
    assert_total first 500
    assert_total 'second\x0a\xfe' 200
}

test_firefox_has_the_timeline() {
    profile "$HOSTS/shares" functions
    stipple export --format firefox -o exported profile
    open_in_firefox
    # `half` comes first, and takes at least 0.5 s; `fifth` comes last.
    local start
    start=$(jq '.threads[0].samples.time[10] / 1000' exported)
    firefox zoom push "0,$(jq -n "$start + 0.3")"
    totals_in_thread t-0 >totals
    assert_between 5 "$(total_of half)" 400
    assert_total fifth 0
}

test_callgrind_reads_a_run() {
    assert_reads_a_run callgrind
    callgrind_annotate --inclusive=yes --threshold=100 exported >source
    assert_matches '=> .*shares.c:three_tenths' <(grep -A 1 '  three_tenths();' source)
}

test_callgrind_reads_a_histogram() { assert_reads_a_histogram callgrind; }

test_callgrind_reads_awkward_cases() {
    assert_reads_awkward_cases callgrind
    assert_total 'twin (app)' 80
    assert_total 'twin (liba.so)' 80
    assert_matches '^Note: An odd\\x0anote\.$' annotated
    assert_matches '^ *340,000,000 .*:even ' <(callgrind_annotate --auto=no exported)
}

test_gprof_reads_a_run() {
    profile_known_split
    profile "$HOSTS/shares" plugin "$HOSTS/libshares.so"
    read_back gmon profile 2>said
    assert_total half 1000 100
    assert_total fifth 200 50
    assert_totals_as_reported '.self_seconds * 1000' 7 '^(half|three_tenths|fifth|leaf)$' --no-inlines profile
    assert_matches 'only the running time in shares: 8[0-9.]+% of' said
}

test_gprof_reads_a_histogram() { assert_reads_a_histogram gmon leaf --no-inlines; }

# histogram_of FUNCTION COUNT...
histogram_of() {
    echo Address,Count
    while (($#)); do
        nm "$HOSTS/shares" | awk -v name="$1" -v count="$2" '$3 == name { print "0x" $1 "," count }'
        shift 2
    done
}

test_gprof_reads_counts_past_16_and_32_bits() {
    histogram_of half 300000 fifth 7 >large.csv
    read_back gmon --binary "$HOSTS/shares" large.csv
    assert_equal "$(total_of half) $(total_of fifth)" "300000 7"
    histogram_of half 9000000000 fifth 3000000000 >huge.csv
    read_back gmon --binary "$HOSTS/shares" huge.csv
    assert_matches 'counts as 1 1e3 samples' flat
    assert_equal "$(total_of half) $(total_of fifth)" "9000000 3000000"
}

# shellcheck shell=bash disable=SC2034
# What shell tests share. A test file starts with
#     # shellcheck source=tests/system/lib.sh
#     . "$ROOT/tests/system/lib.sh"
# and defines functions named test_*. Each runs in an empty folder, and fails at its first failing
# command. One whose name ends in _on_each_clock runs twice, with STIPPLE_TIMER=perf and =posix.
set -eEuo pipefail
shopt -s inherit_errexit
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR

export STIPPLE=$BUILD/stipple
LIBRARY=$BUILD/libstipple.so
HOSTS=$BUILD/tests/hosts
WORKLOADS=$ROOT/tests/workloads

stipple() { "$STIPPLE" "$@"; }

fail() {
    echo "$*" >&2
    return 1
}

# profile COMMAND...: runs it with the library alone, into $STIPPLE_OUT or ./profile.
profile() { STIPPLE_OUT=${STIPPLE_OUT:-profile} LD_PRELOAD=$LIBRARY "$@"; }

# assert_status STATUS COMMAND...: leaves what it printed in ./stdout and ./stderr.
assert_status() {
    local status=0
    "${@:2}" >stdout 2>stderr || status=$?
    ((status == $1)) || fail "${*:2}: status $status, not $1: $(cat stderr)"
}

# assert_equal ACTUAL EXPECTED
assert_equal() { [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"; }

# assert_between LOW VALUE HIGH [WHAT]
assert_between() {
    awk -v low="$1" -v value="$2" -v high="$3" \
        'BEGIN { exit !(value ~ /[0-9]/ && low <= value + 0 && value + 0 <= high) }' ||
        fail "${4:-value} is '$2', not between $1 and $3"
}

# assert_matches REGEX FILE, and its opposite.
assert_matches() { grep -qE -e "$1" "$2" || fail "no '$1' in $2: $(head -c 3000 "$2")"; }
assert_lacks() {
    if [[ ! -r $2 ]] || grep -E -e "$1" "$2" >&2; then fail "'$1' should not be in $2"; fi
}

# folded [PROFILE]: its stacks (root;...;leaf COUNT), without the hosts' inlined ways to spend time.
folded() {
    stipple export --format folded "${1:-profile}" | sed -E 's/;spin([; ])/\1/; s/;churn( [0-9]+)$/\1/'
}

# share REGEX [PROFILE]: the percentage of time in folded stacks that match.
share() {
    folded "${2:-profile}" | PATTERN=$1 awk '
        { count = $NF; sub(/ [0-9]+$/, ""); all += count; if ($0 ~ ENVIRON["PATTERN"]) hit += count }
        END { printf "%.2f\n", all ? 100 * hit / all : 0 }'
}

# assert_share LOW REGEX HIGH [PROFILE]
assert_share() {
    assert_between "$1" "$(share "$2" "${4:-profile}")" "$3" "the share of $2" ||
        fail "$(stipple export --format folded "${4:-profile}" | awk '{ print $NF, $0 }' |
            sort -rn | cut -c 1-300 | sed 12q)"
}

# reported FILTER [ARGUMENT...]: a jq filter's result on the JSON report, by default of ./profile.
reported() {
    (($# > 1)) || set -- "$1" profile
    stipple report --json "${@:2}" | jq -r "$1"
}

# count_in CSV...: the sum of the histograms' counts.
count_in() { awk -F, 'FNR > 1 { sum += $2 } END { print sum + 0 }' "$@"; }

# shellcheck shell=bash disable=SC2034
# What benchmarks share. A measure notes each run's figure under a key, then prints a row.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

BENCH=$BUILD/tests/bench
GPERFTOOLS=libprofiler.so.0
DEFAULT_HZ=997
CORE=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)

repeats() { seq "$REPEATS"; }

# The first perf event on an idle machine waits some milliseconds for the kernel, which is no cost
# of sampling. This holds one open until the measure ends.
keep_perf_warm() {
    perf stat -e task-clock:u -o /dev/null -- tail --pid=$$ -s 0.2 -f /dev/null &
    sleep 0.2
}

# under PROFILER HZ: sets the array `prefix`, which runs a command under stipple, gperftools, perf,
# the empty handler or nothing (plain). ALSO names a library to preload ahead of the profiler's.
under() {
    local preload=LD_PRELOAD=${ALSO:+$ALSO }
    case $1 in
    plain) prefix=(env "$preload") ;;
    stipple) rm -rf profile && prefix=(env STIPPLE_OUT=profile STIPPLE_HZ="$2" "$preload$LIBRARY") ;;
    gperftools) prefix=(env CPUPROFILE=gperftools.prof CPUPROFILE_FREQUENCY="$2" "$preload$GPERFTOOLS") ;;
    empty) prefix=(env EMPTY_HZ="$2" "$preload$BENCH/libempty.so") ;;
    perf)
        rm -f perf.data
        prefix=(perf record -q -B -N --no-bpf-event -e task-clock:u -F "$2" --call-graph dwarf -o perf.data --)
        ;;
    esac
}

perf_samples() { perf script -G -F tid -i perf.data 2>perf.warnings | grep -c '[0-9]'; }

# calculate EXPRESSION
calculate() { awk "BEGIN { print ($1) }"; }

# rounded EXPRESSION [DIGITS]: to 3 digits by default, but never with an exponent for large values.
rounded() { awk -v n="${2:-3}" "BEGIN { x = $1; printf((x * x >= (10 ^ n - 1) ^ 2 ? \"%.0f\" : \"%.\" n \"g\"), x) }"; }

# note KEY EXPRESSION
note() { calculate "$2" >>"figures.$1"; }

# note_elapsed KEY COMMAND...: its wall time in seconds.
note_elapsed() {
    local start=$EPOCHREALTIME
    "${@:2}" >output 2>errors || fail "${*:2}: $(cat errors)"
    note "$1" "$EPOCHREALTIME - $start"
}

median() { sort -g "figures.$1" | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

# cell KEY UNIT: the median and its spread.
cell() {
    local range
    range=$(sort -g "figures.$1" | awk 'NR == 1 { low = $1 } { high = $1 } END { print high - low }')
    echo "$(rounded "$(median "$1")") ±$(rounded "$range / 2" 2) $2"
}

# verdict EXPRESSION '<='|'>=' LIMIT WHAT
verdict() {
    local bound="at least" result=MISSED
    [[ $2 == '>=' ]] || bound="at most"
    [[ $(calculate "($1) $2 $3") == 0 ]] || result=met
    printf '%s %s (%s %s): %s\n' "$(rounded "$1")" "$4" "$bound" "$3" "$result"
}

# row MEASURE STIPPLE GPERFTOOLS PERF EMPTY VERDICT
row() { printf '| %s | %s | %s | %s | %s | %s |\n' "$1" "$2" "${3:-–}" "${4:-–}" "${5:-–}" "${6:-–}"; }

# shellcheck shell=bash
# How much more CPU time real programs need at the default rate.
# shellcheck source=tests/bench/lib.sh
. "$ROOT/tests/bench/lib.sh"

PROFILERS=(stipple gperftools perf empty)

# cpu_ms NAME COMMAND...: prints the CPU time of its processes. It writes NAME.out and NAME.errors.
cpu_ms() {
    local TIMEFORMAT='%3U %3S'
    { time "${@:2}" >"$1.out" 2>"$1.errors"; } 2>"$1.time" || fail "${*:2}: $(cat "$1.errors")"
    awk '{ print 1000 * ($1 + $2) }' "$1.time"
}

# All ways run at once on one core, where they take turns and so meet the same noise.
note_slowdown() {
    local profiler runs=() run
    for profiler in plain "${PROFILERS[@]}"; do
        under "$profiler" "$DEFAULT_HZ"
        cpu_ms "$profiler" "$WORKLOADS/$1" taskset -c "$CORE" "${prefix[@]}" >"$profiler.ms" &
        runs+=($!)
    done
    for run in "${runs[@]}"; do wait "$run"; done
    for profiler in "${PROFILERS[@]}"; do
        cmp plain.out "$profiler.out"
        note "$1.$profiler" "100 * ($(<"$profiler.ms") / $(<plain.ms) - 1)"
    done
}

# is_within_runs KEY VALUE: whether some runs lie on each side of it.
is_within_runs() {
    awk -v value="$2" '{ below += $1 <= value; above += $1 >= value } END { exit !(below && above) }' "figures.$1"
}

bench_slowdown() {
    local program profiler cells judged limit=1.5
    keep_perf_warm
    for program in sqlite3 python3 cc1plus; do
        for _ in $(repeats); do note_slowdown "$program"; done
        cells=()
        for profiler in "${PROFILERS[@]}"; do
            cells+=("$(cell "$program.$profiler" %)")
            if is_within_runs "$program.$profiler" 0; then cells[-1]+=", within noise"; fi
        done
        judged=$(verdict "$(median "$program.stipple")" '<=' $limit %)
        if is_within_runs "$program.stipple" $limit; then judged+=", within noise"; fi
        row "Slowdown at the default rate, $program" "${cells[@]}" "$judged"
    done
}

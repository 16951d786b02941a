# shellcheck shell=bash
# What one sample costs inside the handler, draining included.
# shellcheck source=tests/bench/lib.sh
. "$ROOT/tests/bench/lib.sh"

# run_timed WORKLOAD PROFILER VARIABLE=VALUE...: sets `signals` and `ns`.
run_timed() {
    rm -rf stopwatch profile
    "$WORKLOADS/$1" env STOPWATCH=stopwatch LD_PRELOAD="$BENCH/libstopwatch.so $2" "${@:3}" \
        >output 2>errors
    read -r signals ns <stopwatch
}

# Ticks that yield no sample are part of what a sample costs.
note_stipple() {
    run_timed "$1" "$LIBRARY" STIPPLE_OUT=profile STIPPLE_TIMER="$2"
    note "$1.$2" "$ns / 1000 / $(reported '.rate * .sampled_seconds')"
}

bench_handler_time() {
    local program timer
    keep_perf_warm
    for program in sqlite3 python3 cc1plus; do
        for _ in $(repeats); do
            note_stipple "$program" auto
            note_stipple "$program" posix
            run_timed "$program" "$GPERFTOOLS" CPUPROFILE=gperftools.prof CPUPROFILE_FREQUENCY=1000
            note "$program.peer" "$ns / 1000 / $signals"
        done
        for timer in auto posix; do
            row "Handler time per sample, $program, timer $timer" "$(cell "$program.$timer" µs)" \
                "$(cell "$program.peer" µs)" "no handler" "" \
                "$(verdict "$(median "$program.peer") / $(median "$program.$timer")" '>=' 10 'times less')"
        done
    done
}

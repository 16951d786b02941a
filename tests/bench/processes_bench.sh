# shellcheck shell=bash
# What short processes cost, and whether they are counted.
# shellcheck source=tests/bench/lib.sh
. "$ROOT/tests/bench/lib.sh"

# loop COUNT PROGRAM VARIABLE=VALUE...
loop() {
    # shellcheck disable=SC2016 # the inner shell expands these
    env "${@:3}" bash -c 'for ((i = 0; i < $0; i++)); do "$1"; done' "$1" "$2"
}

bench_process_start() {
    for _ in $(repeats); do
        rm -rf profile gperftools && mkdir gperftools
        note_elapsed plain loop 1000 /bin/true
        note_elapsed stipple loop 1000 /bin/true STIPPLE_OUT=profile LD_PRELOAD="$LIBRARY"
        note_elapsed least loop 1000 /bin/true LD_PRELOAD="$BENCH/libleast.so"
        note_elapsed peer loop 1000 /bin/true CPUPROFILE=gperftools/out LD_PRELOAD="$GPERFTOOLS"
    done
    row "1,000 runs of /bin/true; unprofiled, $(cell plain s)" "$(cell stipple s)" "$(cell peer s)" \
        "" "" "$(verdict "$(median stipple) / $(median plain)" '<=' 1.5 'times unprofiled')"
    row "The same, beside a preload that only makes, maps and removes a file" "$(cell stipple s)" \
        "" "" "$(cell least s)" "$(verdict "$(median stipple) / $(median least)" '<=' 1.1 times)"
}

bench_short_processes() {
    for _ in $(repeats); do
        rm -rf profile
        loop 600 "$BENCH/brief" STIPPLE_OUT=profile LD_PRELOAD="$LIBRARY"
        note counted "$(reported '[.rows[] | select(.name == "main") | .total_seconds] | max' \
            profile/brief.*.stipple)"
        note disk "$(du -sk profile | cut -f 1) / 600"
    done
    row "600 processes of 2.5 ms: time counted, of 1.5 s" "$(cell counted s)" "" "" "" \
        "$(verdict "100 * sqrt(($(median counted) / 1.5 - 1) ^ 2)" '<=' 15 '% off')"
    row "The same: disk for each" "$(cell disk KB)" "" "" "" "$(verdict "$(median disk)" '<=' 64 KB)"
}

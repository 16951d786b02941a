# shellcheck shell=bash
# stipple.h beside other tools.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

test_pprof_shows_labels_as_tags() {
    local label ms
    profile "$HOSTS/api_calls" 1www2w-w
    stipple export --format pprof -o exported profile
    go tool pprof -symbolize=none -unit=ms -tags exported | sed -n '/^ *label: /,/^$/p' >tags
    for label in 1 2; do
        ms=$(reported '.seconds * 1000' --label $label profile)
        assert_between -1 "$(awk -v label=$label -v ms="$ms" '$NF == label { print $1 - ms }' tags)" 1 \
            "pprof's excess for label $label"
    done
}

test_sanitizers_let_it_through() {
    local build
    for build in 'clang -fsanitize=address' 'clang -fsanitize=thread' 'clang -fsanitize=memory' \
        'gcc -fsanitize=thread'; do
        echo "with $build"
        $build -O1 -I"$ROOT/preload" "$ROOT/tests/hosts/api_portable.c" -o program
        assert_equal "$(setarch -R ./program)" alone
        assert_equal "$(profile setarch -R ./program)" profiled
    done
}

# shellcheck shell=bash
# scripts/stipple-pgo, with real compilers.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

SOURCE=$ROOT/tests/bench/programs/script.c
pgo() { "$ROOT/scripts/stipple-pgo" --runs 2 "$@"; }

assert_optimized() {
    assert_matches '^speed-up +[0-9.]+x \(95% interval: .*\): (faster|SLOWER|within noise)$' stdout
    assert_lacks 'changed nothing|warning' stderr
    cmp app "$1/optimized/0.app"
    [[ $(size app | cut -f 1) != "$(size "$1/plain/0.app" | cut -f 1)" ]]
    assert_equal "$(./app 10)" "$("$1/plain/0.app" 10)"
}

test_a_compiler_command_line() {
    mkdir 'a b' && cd 'a b' || return
    for compiler in clang gcc; do
        assert_status 0 pgo -o "$compiler" --run './app 1000' -- "$compiler" -O2 -Werror "$SOURCE" -o app
        assert_optimized "$compiler"
    done
    assert_matches '^advance:' clang/profile.llvm
    [[ -s gcc/profile.autofdo ]]
}

test_make_keeps_its_own_flags() {
    mkdir part
    cp "$SOURCE" part/app.c
    printf 'all:\n\t%s -C part\n\tcp part/app .\n' "\$(MAKE)" >Makefile
    printf 'CC = clang\nCFLAGS = -O2 -DOWN\napp: app.o\n' >part/Makefile
    make
    assert_status 0 pgo -o out --run './app 1000' make
    assert_optimized out
    assert_matches '^clang -O2 -DOWN -g .*-fprofile-sample-use=.* -c ' out/optimized.log
}

test_a_script_gets_the_flags_in_its_environment() {
    CFLAGS='-O2 -DOWN' assert_status 0 pgo -o out --train './app 1000' --run './app 100 2' \
        "set -x; gcc \$CFLAGS ${SOURCE@Q} -o app"
    assert_optimized out
    assert_matches 'gcc -O2 -DOWN -g -fauto-profile=' out/optimized.log
}

test_a_failed_second_build_leaves_the_first() {
    assert_status 1 pgo -o out --run './app 1000' \
        "rm -f app; [[ \$CFLAGS != *-fauto* ]] && gcc \$CFLAGS ${SOURCE@Q} -o app"
    assert_matches 'the optimized build for gcc failed' stderr
    cmp app out/plain/0.app
}

test_a_build_that_does_nothing_is_told() {
    gcc -O2 -g "$SOURCE" -o app
    touch -d '1 minute ago' app
    assert_status 1 pgo --run './app 300' true
    assert_matches 'no samples fell in a file that the build wrote' stderr
}

# The second build is planted to do a tenth, or ten times, the work.
test_the_verdict_follows_the_times() {
    local plain optimized verdict
    while read -r plain optimized verdict; do
        assert_status 0 pgo --runs 6 --run './app' "[[ \$CFLAGS == *-fauto* ]] && ms=$optimized || ms=$plain
            echo \"int main(void) { spin(\$ms); printf(\\\"\$ms\\\"); }\" >app.c
            gcc \$CFLAGS -include '$ROOT/tests/hosts/host.h' app.c -o app"
        assert_matches ": $verdict\$" stdout
        assert_matches 'the builds print different results' stderr
    done <<<$'100 10 faster\n10 100 SLOWER'
}

test_bad_usage_starts_nothing() {
    assert_status 0 pgo --help
    assert_matches '^Example: stipple-pgo' stdout
    assert_status 2 pgo touch built
    assert_status 2 pgo --run true
    assert_status 2 pgo --run true --runs 1 touch built
    assert_status 2 pgo --run true --compiler icc touch built
    assert_status 2 pgo --run true gcc "$SOURCE"
    assert_matches 'only with -O2' stderr
    mkdir mine && touch mine/file
    assert_status 1 pgo --run true -o mine touch built
    assert_equal "$(echo * mine/*)" "mine stderr stdout mine/file"
}

test_the_how_to_works_word_for_word() {
    local steps
    steps=$(awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/howto/optimize-a-build.md")
    PATH=$BUILD:$ROOT/scripts:$PATH assert_status 0 bash -eo pipefail -c "$steps"
    assert_matches '^speed-up ' stdout
    assert_matches 'Applied [1-9][0-9]* samples' stdout
}

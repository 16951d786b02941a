# shellcheck shell=bash
# Compilers, BOLT and lld apply the exports, and agree with the report on a known split.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

CLANG=(clang++ -O2 -gline-tables-only -fdebug-info-for-profiling)

# build OUTPUT COMPILER...
build() {
    "${@:2}" -c "$PROGRAMS/optimized.cc" -o first.o
    "${@:2}" -c "$PROGRAMS/optimized.cc" -DSECOND -o second.o
    "$2" first.o second.o -Wl,-q -o "$1"
}

# assert_agrees FUNCTION PERCENT PLANNED: with the report of the program's own code, and the plan.
assert_agrees() {
    local shown
    shown=$(stipple export --format folded profile | LEAF=$1 awk '
        { count = $NF; sub(/ [0-9]+$/, ""); sub(/(;(spin|churn))+$/, "") }
        /;(heavy|twin|often|seldom|dispatch|Built::Built)$/ { all += count }
        $0 ~ ";" ENVIRON["LEAF"] "$" { hit += count }
        END { print 100 * hit / all }')
    assert_between -1 "$(awk "BEGIN { print $2 - $shown }")" 1 "$1: $2% less the report's $shown%"
    assert_between $(($3 - 5)) "$2" $(($3 + 5)) "the share of $1"
}

# percent_of NAME: from lines "NAME COUNT" in ./counts.
percent_of() { awk -v name="$1" '{ all += $2 } $1 == name { hit += $2 } END { print 100 * hit / all }' counts; }

test_llvm_profdata_shows_the_split() {
    build app "${CLANG[@]}"
    profile ./app
    stipple export --format llvm -o app.prof profile
    llvm-profdata merge --sample --extbinary app.prof -o app.bin
    llvm-profdata show --sample app.bin >shown
    sed -nE 's/^Function: (\S+): ([0-9]+),.*/\1 \2/p' shown >counts
    assert_agrees heavy "$(percent_of heavy)" 40
    assert_agrees twin "$(percent_of _ZL4twind)" 32
    assert_agrees Built::Built "$(percent_of _ZN5BuiltC2Ev)" 10
    assert_matches 'inlined callee: _ZL5churnm' shown
    assert_matches 'calls: heavy:' shown
    assert_matches 'calls: often:[0-9]+( seldom:[0-9]+)?$' shown
}

test_clang_applies_every_hot_position() {
    build app "${CLANG[@]}"
    profile ./app
    stipple export --format llvm -o app.prof profile
    "${CLANG[@]}" -fprofile-sample-use=app.prof -Rpass-analysis=sample-profile -S -emit-llvm \
        "$PROGRAMS/optimized.cc" -o app.ll 2>remarks
    local site count
    awk '/^[^ ]/ { inside = /^heavy:/ } inside && $2 ~ /^[0-9]+$/ && $2 > 10000' app.prof >hot
    assert_matches '^ +[0-9]+\.[0-9]+: ' hot
    while read -r site count; do
        assert_matches "Applied $count samples from profile \(offset: ${site%:}\)" remarks
    done <hot
    assert_matches 'Applied 0 samples from profile \(offset: 3\)' remarks
    assert_matches '^define .*@_ZN5BuiltC2Ev.* !prof' app.ll
    assert_matches '"function_entry_count", i64 [1-9]' app.ll
}

test_gcc_applies_the_split() {
    build app g++ -O2 -g
    profile ./app
    stipple export --format autofdo -o app.afdo profile
    g++ -O2 -g -fauto-profile=app.afdo -fdump-tree-optimized=dump -c "$PROGRAMS/optimized.cc"
    # Each function spends its time in the same loop, so that loop's counts are the split.
    awk '/^;; Function / { name = $3 }
        match($0, /\[count: [0-9]+/) { n = substr($0, RSTART + 8, RLENGTH - 8) + 0; if (n > most[name]) most[name] = n }
        END { for (name in most) print name, most[name] }' dump |
        grep -E '^(heavy|twin|often|seldom|dispatch|Built::Built) ' >counts
    assert_between 35 "$(percent_of heavy)" 55 "the share of heavy"
    assert_between 1.6 "$(awk "BEGIN { print $(percent_of heavy) / $(percent_of often) }")" 4 "heavy to often"
    assert_between 5 "$(percent_of Built::Built)" 16 "the share of the constructor"
    build better g++ -O2 -g -fauto-profile=app.afdo
    assert_equal "$(./better)" "done"
}

test_bolt_applies_the_split_and_its_output_is_named_rightly() {
    build app g++ -O2 -g
    profile ./app
    stipple export --format bolt -o app.fdata profile
    awk 'NR > 1 { print $2, $4 }' app.fdata >counts
    assert_agrees heavy "$(percent_of heavy)" 40
    assert_agrees 'main;twin' "$(percent_of twin/1)" 25
    assert_agrees 'second;twin' "$(percent_of twin/2)" 7
    llvm-bolt-16 app -o bolted -data=app.fdata -reorder-blocks=ext-tsp -reorder-functions=exec-count \
        -split-functions -split-all-cold -update-debug-sections >log 2>&1 || fail "$(cat log)"
    assert_matches "INFO: $(cut -d ' ' -f 1 counts | sort -u | wc -l) out of .* non-empty execution profile" log
    [[ $(nm app | grep ' heavy$') != "$(nm bolted | grep ' heavy$')" ]]
    STIPPLE_OUT=after profile ./bolted >printed
    assert_matches '^done$' printed
    assert_share 35 ';main;heavy(;|$)' 45 after
    assert_share 20 ';main;twin([; ]|$)' 30 after
    assert_share 3 ';main;second;twin([; ]|$)' 11 after
    assert_share 10 ';main;dispatch;often(;|$)' 20 after
}

test_lld_orders_by_time() {
    build app "${CLANG[@]}" -ffunction-sections
    profile ./app
    stipple export --format order -o app.order profile
    clang++ -fuse-ld=lld first.o second.o -Wl,--symbol-ordering-file=app.order,--fatal-warnings -o ordered
    assert_equal "$(head -n 1 app.order)" heavy
    assert_equal "$(nm -n ordered | grep -oE '(heavy|twin|often|seldom| main|never)d?$' | uniq | xargs)" \
        "heavy twind often seldom main never"
}

test_a_pack_still_feeds_clang_without_the_binary() {
    build app "${CLANG[@]}"
    profile ./app
    stipple pack -o app.pack profile
    rm app
    stipple export --format llvm -o app.prof app.pack
    llvm-profdata show --sample app.prof | sed -nE 's/^Function: (\S+): ([0-9]+),.*/\1 \2/p' >counts
    assert_between 35 "$(percent_of heavy)" 45
    assert_status 1 stipple export --format bolt app.pack
    assert_matches 'needs the very file that ran' stderr
}

test_missing_debug_data_names_the_flags() {
    build app clang++ -O2 -gline-tables-only
    strip -o bare app
    profile ./app
    echo kept >app.prof
    assert_status 1 stipple export --format llvm -o app.prof profile
    assert_matches 'build it with -gline-tables-only -fdebug-info-for-profiling' stderr
    assert_equal "$(cat app.prof)" kept
    rm app
    STIPPLE_OUT=stripped profile ./bare
    assert_status 1 stipple export --format autofdo -o app.afdo stripped
    assert_matches 'build it with -g,' stderr
    assert_status 1 stipple export --format order stripped
    assert_matches 'not stripped' stderr
}

test_a_folder_gets_the_modules_that_can_be_exported() {
    build app "${CLANG[@]}"
    stipple run -q -o profile -- bash -c './app; for ((i = 0; i < 50000; i++)); do :; done'
    assert_status 0 stipple export --format llvm -o all/ profile
    assert_matches '^heavy:' all/app.llvm
    assert_matches 'code of bash lacks' stderr
    [[ ! -e all/bash.llvm ]]
}

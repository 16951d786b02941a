# shellcheck shell=bash
# Lines and inlined functions come from debug data that is verified, or the account says why not.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# addresses_in ELF SYMBOL: every byte of the functions whose symbols match.
addresses_in() {
    nm -S -t d "$1" | awk -v pattern="^($2)\$" '$4 ~ pattern { for (i = 0; i < $2; i++) printf "0x%x\n", $1 + i }'
}

# chains ELF SYMBOL [OPTION...]: its distinct chains, as "inner:line<outer:line"; notes go to ./notes.
chains() {
    addresses_in "$1" "$2" | stipple symbolize --json --binary "$1" "${@:3}" 2>notes |
        jq -r '[.frames[] | "\(.function):\(.line)"] | join("<")' | LC_ALL=C sort -u | paste -sd' '
}

# build COMPILER FLAG...: lib.so, where `inner` is inlined into `outer` and also stands alone.
build() {
    mkdir -p src
    cat >src/lib.c <<'END'
volatile int sink;
static inline __attribute__((always_inline)) void inner(void) { sink = 1; }
void outer(void) { inner(); sink = 2; }
void (*pointer)(void) = inner;
END
    "$@" -O2 -g -fPIC -c src/../src/lib.c -o lib.o
    "$1" -shared -nostdlib lib.o -o lib.so
}
WHOLE='inner:2<outer:3 outer:3'

test_chains_and_absolute_paths_from_each_compiler() {
    local compiler version
    for compiler in gcc clang; do
        for version in 4 5; do
            build $compiler -gdwarf-$version
            assert_equal "$(chains lib.so outer)" "$WHOLE"
            assert_equal "$(addresses_in lib.so outer | stipple symbolize --json --binary lib.so |
                jq -r '.frames[].file' | sort -u)" "$PWD/src/lib.c"
        done
    done
}

test_foreign_machines() {
    local target
    build gcc
    for target in i386 aarch64_be powerpc; do
        clang --target=$target-linux-gnu -O2 -g -gz -fPIC -shared -nostdlib -fuse-ld=lld src/lib.c -o lib.so
        [[ $(chains lib.so outer) == "$WHOLE"* ]]
    done
}

test_inlined_and_called_are_one_function() {
    local language
    for language in c c++; do
        build gcc -x $language
        { echo Address,Count && addresses_in lib.so '.*(inner|outer).*' | sed 's/$/,1/'; } >counts.csv
        assert_equal "$(stipple export --format folded --binary lib.so counts.csv | cut -d' ' -f1 |
            LC_ALL=C sort | paste -sd' ')" 'inner outer outer;inner'
    done
}

test_split_unit_of_another_build_is_refused() {
    local compiler
    for compiler in gcc clang; do
        build $compiler -gsplit-dwarf -Dinner=other
        mv lib.dwo other.dwo
        build $compiler -gsplit-dwarf
        mkdir -p moved && mv lib.dwo lib.so moved/ && mv other.dwo lib.dwo
        assert_equal "$(chains moved/lib.so outer)" "$WHOLE"
        rm moved/lib.dwo
        assert_equal "$(chains moved/lib.so outer)" 'outer:2 outer:3'
        assert_matches 'lib.dwo is missing or from another build' notes
    done
}

test_discarded_code_lends_no_names() {
    local linker compiler
    {
        echo 'volatile int sink; static inline void dead_inner(void) { sink++; }'
        echo "void dead(void) { $(printf 'dead_inner();%.0s' {1..2000}) }"
        echo 'int main(void) { return sink; }'
    } >gc.c
    for compiler in gcc clang; do
        for linker in bfd gold lld; do
            $compiler -O1 -g -ffunction-sections -Wl,--gc-sections -fuse-ld=$linker gc.c -o gc
            assert_equal "$(chains gc 'main|_start')" '_start:0 main:3'
        done
    done
}

test_damaged_debug_data_is_reported() {
    build gcc
    head -c 200 /dev/zero | tr '\0' '\177' >garbage
    objcopy --update-section .debug_info=garbage lib.so
    assert_equal "$(chains lib.so outer)" 'outer:0'
    assert_matches 'debug data cannot be read' notes
}

test_debug_data_that_expands_like_a_bomb_is_refused() {
    build gcc
    objcopy --dump-section .debug_str=strings lib.so
    truncate -s 1M strings
    objcopy --update-section .debug_str=strings lib.so padded.so
    objcopy --compress-debug-sections=zstd padded.so
    assert_equal "$(chains padded.so outer)" "$WHOLE"
    truncate -s 32M strings
    objcopy --update-section .debug_str=strings lib.so
    objcopy --compress-debug-sections=zstd lib.so
    assert_equal "$(chains lib.so outer)" 'outer:0'
    assert_matches 'debug data cannot be read' notes
}

test_no_corruption_of_debug_data_is_fatal() {
    local start end
    build gcc
    addresses_in lib.so outer >addresses
    read -r start end < <(objdump -h lib.so |
        awk '$2 ~ /debug_/ { if (!first) first = $6; last = $6 } END { print first, last }')
    RANDOM=4
    for _ in {1..100}; do
        cp lib.so broken.so
        printf '%b' "\\x$(printf %x $((RANDOM % 256)))" | dd of=broken.so bs=1 conv=notrunc status=none \
            seek=$((0x$start + RANDOM % (0x$end - 0x$start)))
        assert_status 0 stipple symbolize --binary broken.so <addresses
    done
}

test_private_namesakes_get_as_much_of_their_paths_as_tells_them_apart() {
    local folder
    for folder in a b; do
        mkdir $folder
        echo "static int helper(int x) { return x + 0x$folder; } void *$folder = helper;" >$folder/util.c
    done
    gcc -g -shared -fPIC -nostdlib a/util.c b/util.c -o lib.so
    assert_equal "$(chains lib.so helper)" 'helper (a/util.c):1 helper (b/util.c):1'
}

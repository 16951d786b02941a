# shellcheck shell=bash
# stipple symbolize, and bare addresses in the files of other machines.
# shellcheck source=tests/system/files.sh
. "$ROOT/tests/system/files.sh"

functions_in() { stipple symbolize --json --binary "$@" | jq -r '.frames[0].function' | paste -sd' '; }

test_addresses_come_from_arguments_or_stdin_in_any_spelling() {
    build_app app first
    local first main
    first=$(symbol_at first app) main=$(symbol_at main app)
    assert_equal "$(functions_in app "$main" "${first#0x}" "${main^^}")" 'main first main'
    assert_equal "$(printf '\xef\xbb\xbf%s\r\n\r\n "%s", 1' "$first" "$main" | functions_in app)" \
        'first main app+0x1'
    assert_status 2 stipple symbolize --binary app "$main" 0xzz
    assert_matches "^$main  main at .*:3$" stdout
    assert_matches "bad address '0xzz'" stderr
    assert_status 2 stipple symbolize "$main"
    assert_matches 'add --binary' stderr
}

test_each_line_is_answered_before_the_next_is_sent() {
    build_app app first
    local name answer
    coproc stipple symbolize --binary app
    for name in first main; do
        symbol_at $name app >&"${COPROC[1]}"
        read -r -t 60 answer <&"${COPROC[0]}"
        [[ $answer == *"  $name at "* ]]
    done
}

test_foreign_functions_and_stubs_are_named() {
    local target stub
    echo 'int far(int); int near(int x) { return far(x) + 1; }' >lib.c
    for target in aarch64 riscv32 riscv64; do
        clang --target=$target-linux-gnu -fuse-ld=lld -shared -fPIC -nostdlib -mno-relax lib.c \
            -o lib.so 2>/dev/null
        # The one stub follows a header of 32 bytes.
        stub=0x$(readelf -SW lib.so | sed -n 's/.* \.plt *PROGBITS *\([0-9a-f]*\).*/\1/p')
        assert_equal "$(printf '%x\n' $((stub + 32)) $((stub + 44)) "$(symbol_at near lib.so)" |
            functions_in lib.so)" 'far@plt far@plt near'
    done
}

test_a_simulators_histogram_survives_a_spreadsheet() {
    local target
    printf '%s\n' '.globl _start' '.type _start,%function; _start: nop; nop; .size _start,.-_start' \
        '.type next,%function; next: nop; .size next,.-next' >firmware.s
    for target in riscv32 thumbv7m; do
        clang --target=$target-none-eabi -mno-relax -c firmware.s 2>/dev/null
        ld.lld -Ttext=0x8000a000 firmware.o -o firmware
        printf '%s\r\n' 'Run 3;' '"ADDRESS";"COUNT"' '8000A000;1.200' ';' \
            "$(printf '%X;34' $(($(symbol_at next firmware) & ~1)))" | iconv -t UTF-16 >saved.csv
        assert_equal "$(stipple export --format folded --binary firmware saved.csv | LC_ALL=C sort |
            paste -sd,)" '_start 1200,next 34'
    done
    printf 'Address,Count\n80001000,1\n8000e10,1\n' >unclear.csv
    assert_status 1 stipple report --binary firmware unclear.csv
    assert_matches 'unclear.csv:2: .*could also be decimal' stderr
}

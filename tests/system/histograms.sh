# shellcheck shell=bash
# Checks on Address,Count files that rely on binutils, not on Stipple.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# assert_histogram CSV GRANULARITY: it is well-formed, ascending, aligned and not empty.
assert_histogram() {
    local line previous=-1
    (($# == 2)) || fail "expected one histogram: $*"
    assert_equal "$(head -n 1 "$1")" Address,Count
    assert_equal "$(tail -c 1 "$1")" ""
    while read -r line; do
        [[ $line =~ ^0x(0|[1-9a-f][0-9a-f]*),[1-9][0-9]*$ ]] || fail "$1: bad line '$line'"
        ((${line%,*} > previous && ${line%,*} % $2 == 0)) || fail "$1: misplaced line '$line'"
        previous=$((${line%,*}))
    done < <(sed 1d "$1")
    ((previous >= 0)) || fail "$1 is empty"
}

# count_in_symbol SYMBOL ELF CSV: the count in the range that nm gives for the symbol.
count_in_symbol() {
    local start size address count sum=0
    read -r start size _ < <(nm -S --quiet "$2" | cat - <(nm -SD "$2") | grep -E " [tT] $1(@.*)?$")
    while IFS=, read -r address count; do
        if ((address >= 0x$start && address < 0x$start + 0x$size)); then ((sum += count)); fi
    done < <(sed 1d "$3")
    echo $sum
}

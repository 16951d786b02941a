# shellcheck shell=bash
# What the stipple-* scripts share. It lies beside them in a checkout, and in ../lib/stipple/ once
# installed. The top of stipple-hotspots shows how to source it.

script_path=$(readlink -f -- "$0")
script_name=${script_path##*/}

# Prints a message. Controls and marks that reorder text are written as \xNN, as stipple does.
say() {
    local LC_ALL=C text=$1 hex
    local steering=$'[\x01-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xd8\x9c|\xe2\x80[\x8b-\x8f\xa8-\xae]|\xe2\x81[\xa0-\xaf]'
    local utf8=$'^([\x01-\x7f]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})*$'
    [[ $text =~ $utf8 ]] || steering+=$'|[\x80-\xff]'
    while [[ $text =~ $steering ]]; do
        hex=$(printf %s "${BASH_REMATCH[0]}" | od -An -tx1)
        text=${text//"${BASH_REMATCH[0]}"/"${hex// /\\x}"}
    done
    printf '%s: %s\n' "$script_name" "$text" >&2
}

# die STATUS MESSAGE
die() {
    say "$2"
    exit "$1"
}

die_of_usage() { die 2 "$1; see $script_name --help"; }

# Prints the absolute path of the command that belongs with this script: stipple=$(find_stipple)
find_stipple() {
    local found folder=${script_path%/*}
    if [[ -n ${STIPPLE-} ]]; then
        found=$(type -P -- "$STIPPLE") ||
            die 1 "STIPPLE is ${STIPPLE@Q}, which is not a program; correct or unset it"
    else
        found=$(type -P "$folder/stipple" || type -P "$folder/../build/stipple" || type -P stipple) ||
            die 1 "cannot find the stipple command; run make, or set STIPPLE to its path"
    fi
    readlink -f -- "$found"
}

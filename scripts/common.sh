# shellcheck shell=bash
# What the stipple-* scripts share. It lies beside them in a checkout, and in ../lib/stipple/ once
# installed. The top of stipple-hotspots shows how to source it.

script_path=$(readlink -f -- "$0")
script_name=${script_path##*/}

say() { printf '%s: %s\n' "$script_name" "$1" >&2; }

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

# shellcheck shell=bash
# Bash completion for stipple and its scripts. It reads their --help, and so knows what they know.

# _stipple_choices OPTION, with help on stdin: its values, if its help is a list like "a, b or c".
_stipple_choices() {
    sed -nE "/^  (-., )?$1[=, ]/{s/^  .*  //; s/ \(.*\)$//; s/,| or//g; /^[a-z ]+$/p}"
}

_stipple() {
    local program=("${1/#\~\//$HOME/}") typed=$2 option=$3 words=
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $typed != = ]] || typed=
    COMPREPLY=()
    if [[ ${1##*/} == stipple ]]; then
        if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
            words=$("${program[@]}" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p')
            mapfile -t COMPREPLY < <(compgen -W "$words help --help --version" -- "$typed")
            return 0
        fi
        program+=("${COMP_WORDS[1]}")
    fi

    local help
    help=$("${program[@]}" --help 2>/dev/null) || return 0
    if [[ $option == -- || ($option == run && $typed != -*) ]]; then
        [[ $typed == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
        return 0
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return 0
    elif [[ $typed == -* ]]; then
        words=$(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")
    elif [[ $option =~ ^-[-a-z]+$ ]]; then
        words=$(_stipple_choices "$option" <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _stipple stipple stipple-{compare,flamegraph,hotspots,pgo}

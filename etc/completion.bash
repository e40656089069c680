# shellcheck shell=bash
# Completion for spoor and spoord. Commands and options come from their own --help.

_spoor_list_options() {
    "$@" 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p'
}

_spoor() {
    local words=
    if [[ ${1##*/} == spoord ]]; then
        [[ $2 != -* ]] || words=$(_spoor_list_options "$1" --help)
    elif ((COMP_CWORD == 1)); then
        words=$("$1" --help 2>/dev/null | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $2 == -* ]]; then
        # The earlier words select sources, which add options. --help comes first, so the command never runs.
        words=$(_spoor_list_options "$1" "${COMP_WORDS[1]}" --help "${COMP_WORDS[@]:2:COMP_CWORD-2}")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _spoor spoor spoord

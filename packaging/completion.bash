# shellcheck shell=bash
# Completion for kerneltrail. Commands, flags and choices are read from its --help, so they match any version.

_kerneltrail() {
    local program=$1 current=$2 previous=$3 word words=
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == -- ]]; then # The rest belongs to the target.
            [[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return
        fi
    done
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]\+\) .*/\1/p')"
    elif [[ $current == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^  -[^ ]+' | grep -oE -- '--[a-z][a-z-]*')
    elif [[ $previous =~ ^--?[a-z][a-z-]*$ ]]; then
        # The help gives choices as the flag's value, "a|b" or "TEXT:{a,b}", or as a list within its text.
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE "/^  ([^ ]*,)?${previous}[, ]/ {
            s/^  [^ ]+ (TEXT:\{)?([a-z]+([,|][a-z]+)+).*/\2/p
            s/.*(One of|columns:) ([A-Za-z-]+(, [A-Za-z-]+)+).*/\2/p
        }")
    elif [[ $previous == control ]]; then
        words="start stop status snapshot"
    fi
    [[ -z $words ]] || mapfile -t COMPREPLY < <(compgen -W "${words//[,|]/ }" -- "$current")
}

complete -o default -F _kerneltrail kerneltrail

#compdef mrw
# Completes mrw in zsh. The output of mrw is never expanded.

# A row is KEY|KIND|CHOICES|HELP. KEY is "COMMAND" for its first operand, "COMMAND ..." for later
# ones, or "COMMAND --OPTION".
local -a table=(
    # @TABLE@
)

local -a row workspace candidates expl
local word command option options_ended entry
local -i i operands result=1

# Sets $row to the fields of the first row for that command (any, if empty) and suffix.
_mrw_find_row() {
    local pattern="${${(b)1}:-[^|]#}${(b)2}\\|*"
    row=("${(@s:|:)${table[(r)$pattern]:-|none}}")
}

for ((i = 2; i <= CURRENT; i++)); do
    word=$words[i]
    if [[ -z $option && -z $options_ended && $word == --*=* ]]; then
        option=${word%%=*} word=${word#*=}
        ((i < CURRENT)) || compset -P 1 '*='
    fi
    ((i < CURRENT)) || break
    if [[ -n $option ]]; then
        [[ $option != --workspace ]] || workspace=(--workspace "${${(Q)word}/#\~/$HOME}")
        option=
    elif [[ -z $options_ended && $word == -- ]]; then
        options_ended=yes
    elif [[ -z $options_ended && $word == -* ]]; then
        [[ $word != -w ]] || word=--workspace
        _mrw_find_row "$command" " $word"
        [[ $row[2] == none ]] || option=$word
    elif [[ -z $command ]]; then
        command=$word
    else
        _mrw_find_row "$command"
        [[ $row[2] != command ]] || break
        ((++operands))
    fi
done

if [[ -n $option ]]; then
    _mrw_find_row "$command" " $option"
elif [[ -z $options_ended && $PREFIX == -* ]] && ((i == CURRENT)); then
    for entry in ${(M)table:#$command --*}; candidates+=("${${entry%%|*}#* }:${entry#*|*|*|}")
    _describe -t options option candidates
    return
elif [[ -z $command || $command == help ]]; then
    for entry in ${(M)table:#[^ |]#\|*}; candidates+=("${entry%%|*}:${entry#*|*|*|}")
    _describe -t commands command candidates
    return
elif ((operands == 0)); then
    _mrw_find_row "$command"
else
    _mrw_find_row "$command" ' ...'
fi

_wanted values expl value compadd -- ${=row[3]} && result=0
case $row[2] in
file) _files ;;
directory) _path_files -/ ;;
root)
    candidates=(${(f)"$(command mrw "$workspace[@]" list --aliases 2>/dev/null)"})
    _wanted roots expl root compadd -a candidates || _path_files -/
    ;;
command)
    shift $((i - 1)) words
    ((CURRENT -= i - 1))
    _normal
    ;;
*) false ;;
esac || return result

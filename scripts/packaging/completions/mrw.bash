# shellcheck shell=bash
# Completes mrw in bash, on top of bash-completion. The output of mrw is never expanded.

# A row is KEY|KIND|CHOICES|HELP. KEY is "COMMAND" for its first operand, "COMMAND ..." for later
# ones, or "COMMAND --OPTION".
_mrw_table=(
    # @TABLE@
)

# Sets $kind and $choices from the first row whose key matches the pattern.
_mrw_find_row() {
    local row
    kind=none choices=
    for row in "${_mrw_table[@]}"; do
        # shellcheck disable=SC2053
        if [[ ${row%%|*} == $1 ]]; then
            IFS='|' read -r _ kind choices _ <<<"$row"
            return
        fi
    done
}

# Sets $REPLY to $1 without its shell quoting. $2 is the quote character that is already open.
_mrw_unquote() {
    local i character quote=${2-}
    REPLY=
    for ((i = 0; i < ${#1}; i++)); do
        character=${1:i:1}
        if [[ $character == "$quote" ]]; then
            quote=
        elif [[ ! $quote && $character == [\'\"] ]]; then
            quote=$character
        elif [[ $character == \\ && $quote != \' ]]; then
            REPLY+=${1:(++i):1}
        else
            REPLY+=$character
        fi
    done
}

# Adds each stdin line that starts with $cur to COMPREPLY, quoted. Readline replaces only $replaced, which
# starts after an open quote, a colon or an equals sign.
_mrw_add_candidates() {
    local REPLY line prefix special quote=${cur%"$replaced"}
    quote=${quote: -1}
    [[ $quote == [\'\"] ]] || quote=
    _mrw_unquote "$cur" && prefix=$REPLY
    _mrw_unquote "$replaced" "$quote"
    while IFS= read -r line; do
        [[ $line && $line == "$prefix"* ]] || continue
        line=${line:${#prefix}-${#REPLY}}
        case $quote in
        \') line=${line//\'/"'\\''"} ;;
        \")
            for special in \\ \$ \` \"; do line=${line//"$special"/"\\$special"}; done
            line=${line//\!/'"\!"'}
            ;;
        *) printf -v line %q "$line" ;;
        esac
        COMPREPLY+=("$line")
    done
}

_mrw() {
    # shellcheck disable=SC2034
    local cur prev words cword
    _init_completion -n =: || return
    local replaced=$2 REPLY kind choices i word command='' option='' operands=0 options_ended=''
    local -a workspace=()

    for ((i = 1; i <= cword; i++)); do
        word=${words[i]}
        if [[ ! $option && ! $options_ended && $word == --*=* ]]; then
            option=${word%%=*} word=${word#*=}
            ((i < cword)) || cur=${cur#*=}
        fi
        ((i < cword)) || break
        if [[ $option ]]; then
            _mrw_unquote "${word/#\~/$HOME}"
            [[ $option != --workspace ]] || workspace=(--workspace "$REPLY")
            option=
        elif [[ ! $options_ended && $word == -- ]]; then
            options_ended=yes
        elif [[ ! $options_ended && $word == -* ]]; then
            [[ $word != -w ]] || word=--workspace
            _mrw_find_row "${command:-*} $word"
            [[ $kind == none ]] || option=$word
        elif [[ ! $command ]]; then
            command=$word
        else
            _mrw_find_row "$command"
            [[ $kind != command ]] || break
            ((++operands))
        fi
    done

    if [[ $option ]]; then
        _mrw_find_row "${command:-*} $option"
    elif [[ ! $options_ended && $cur == -* ]] && ((i == cword)); then
        kind=none choices=
        for word in "${_mrw_table[@]%%|*}"; do
            [[ $word != "$command --"* ]] || choices+=" ${word#* }"
        done
    elif [[ ! $command || $command == help ]]; then
        kind=none choices=
        for word in "${_mrw_table[@]%%|*}"; do
            [[ $word == *' '* ]] || choices+=" $word"
        done
    elif ((operands == 0)); then
        _mrw_find_row "$command"
    else
        _mrw_find_row "$command ..."
    fi

    _mrw_add_candidates <<<"${choices// /$'\n'}"
    case $kind in
    file) _filedir ;;
    directory) _filedir -d ;;
    root)
        _mrw_add_candidates < <(command mrw "${workspace[@]}" list --aliases 2>/dev/null)
        ((${#COMPREPLY[@]})) || _filedir -d
        ;;
    command)
        # _command_offset counts readline's words, in which --mode=M is three.
        local offset=0
        for word in "${words[@]:0:i}"; do
            while [[ $word ]] && ((offset < COMP_CWORD)); do
                word=${word#"${COMP_WORDS[offset++]}"}
            done
        done
        _command_offset "$offset"
        ;;
    esac
}

complete -F _mrw mrw

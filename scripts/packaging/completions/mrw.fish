# Completes mrw in fish. The output of mrw is never expanded.

# A row is KEY|KIND|CHOICES|HELP. KEY is "COMMAND" for its first operand, "COMMAND ..." for later
# ones, or "COMMAND --OPTION".
set -g __mrw_table \
    # @TABLE@

# Prints the kind and the choices of the first row for that command (any, if empty) and suffix.
function __mrw_find_row -a command suffix
    set -l key '[^|]*'
    test -z "$command"; or set key (string escape --style=regex -- $command)
    set -l rows (string match -r -- "^$key"(string escape --style=regex -- "$suffix|")'.*' $__mrw_table)
    set -a rows '|none|'
    string split -f 2,3 -- '|' $rows[1]
end

function __mrw_complete
    set -l words (commandline -opc) (commandline -ct | string collect -a)
    set -l last (count $words)
    set -l command_index $last
    set -l command ''
    set -l key_suffix ''
    set -l option
    set -l options_ended
    set -l prefix ''
    set -l workspace

    for i in (seq 2 $last)
        set -l word $words[$i]
        if test -z "$option$options_ended"; and string match -qr -- '^--[^=]*=' $word
            set option (string split -m 1 -f 1 -- = $word)
            set word (string split -m 1 -f 2 -- = $word)
            test $i -lt $last; or set prefix $option=
        end
        if test $i -eq $last
            set words[$last] $word
        else if test -n "$option"
            test $option != --workspace; or set workspace $option (string replace -r -- '^~' ~ $word)
            set option
        else if test -z "$options_ended"; and test $word = --
            set options_ended yes
        else if test -z "$options_ended"; and string match -q -- '-*' $word
            test $word != -w; or set word --workspace
            test (__mrw_find_row $command " $word")[1] = none; or set option $word
        else if test -z "$command"
            set command $word
        else if test (__mrw_find_row $command)[1] = command
            set command_index $i
            break
        else
            set key_suffix ' ...'
        end
    end

    set -l row
    if test -n "$option"
        set row (__mrw_find_row $command " $option")
    else if test -z "$options_ended"; and test $command_index -eq $last; and string match -q -- '-*' $words[$last]
        string match -- "$command --*" $__mrw_table | string replace -r '^\S* ([^|]*)\|.*?\|.*?\|' '$1'\t
        return
    else if contains -- $command '' help
        string replace -fr -- '^([^ |]+)\|.*?\|.*?\|' '$1'\t $__mrw_table
        return
    else
        set row (__mrw_find_row $command $key_suffix)
    end

    set -l candidates (string split -n -- ' ' $row[2])
    switch $row[1]
        case file
            set -a candidates (__fish_complete_path $words[$last])
        case directory
            set -a candidates (__fish_complete_directories $words[$last])
        case root
            set -a candidates (command mrw $workspace list --aliases 2>/dev/null)
            string match -qr -- '^[~.]|/' $words[$last]
            and set -a candidates (__fish_complete_directories $words[$last])
        case command
            set -l before (string escape -- $words[$command_index..])
            set candidates (complete -C (string join -- ' ' $before[1..-2] $words[$last] | string collect -a))
    end
    string join -- \n $prefix$candidates
end

complete -c mrw -f -a '(__mrw_complete)'

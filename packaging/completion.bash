# shellcheck shell=bash
# Completion for PPW's programs, on top of bash-completion. It holds no list of views, options or
# choices: each comes from the program's --help at the time.

# Prints a line for each spelling of each option: the spelling, its value's name and its choices.
_ppw_options() {
    awk -v OFS=';' '
        function flush(    choices, i) {
            if (match(entry, /(One|Any) of: .*/))
                choices = substr(entry, RSTART + 8)
            gsub(/,/, "", choices)
            for (i = 1; i <= count; i++)
                print spelling[i], value, choices
            count = 0
        }
        /^        / { entry = entry $0; next }
        { flush() }
        /^  -/ {
            entry = $0
            value = $0 ~ /^  -[a-zA-Z] [A-Z]/ ? $2 : ""
            do {
                word = spelling[++count] = $count
                sub(/(,|\[?=.*)$/, "", spelling[count])
                if (match(word, /^[^=[]*=/))
                    value = substr(word, RLENGTH + 1)
            } while (word ~ /^[^=]*,$/)
            if ($NF ~ /^\(-.\)$/)
                spelling[++count] = substr($NF, 2, 2)
        }
        END { flush() }' <<<"$help"
}

# Prints the entries under a heading of the help.
_ppw_entries() {
    sed -n "/^$1.*:\$/,/^\$/ s/^  \([^ ]\)/\1/p" <<<"$help"
}

_ppw_terms() {
    _ppw_entries "$1" | cut -d' ' -f1
}

_ppw_offer() {
    local word
    for word; do
        [[ $word != "$cur"* ]] || COMPREPLY+=("$word")
    done
}

# Offers the words on standard input.
_ppw_offer_read() {
    local offers
    read -rd '' -a offers
    _ppw_offer "${offers[@]}"
}

_ppw_read_help() {
    help=$(LC_ALL=C "$@" 2>/dev/null)
}

# Sets `value` and `choices` to those of an option, and fails if it takes no value.
_ppw_find_option() {
    local spelling
    while IFS=';' read -r spelling value choices; do
        [[ $spelling != "$1" ]] || break
    done <<<"$options"
    [[ $value ]]
}

# Sets `operands` to the places of the words before the cursor that are no options or their values.
_ppw_find_operands() {
    local i value choices
    options=$(_ppw_options)
    operands=()
    for ((i = $1; i < cword; i++)); do
        if [[ ${words[i]} != -* ]]; then
            operands+=("$i")
        elif _ppw_find_option "${words[i]}"; then
            ((i++))
        fi
    done
}

_ppw_complete_value() {
    case $prev in
    --as) choices=$(_ppw_terms Formats) ;;
    --chart) choices=$(_ppw_entries Charts | sed -n "s/,//g; s/^${view//[^a-z-]/} //p") ;;
    --view)
        _ppw_read_help "${program}prof" --help
        choices=$(_ppw_terms Views)
        ;;
    esac
    if [[ $choices ]]; then
        local earlier=${cur%"${cur##*,}"} offers
        read -rd '' -a offers <<<"$choices"
        _ppw_offer "${offers[@]/#/$earlier}"
        return
    fi
    case $value in
    FOLDER) _filedir -d ;;
    *.ppw | *.pbw) _filedir "${value##*.}" ;;
    FILE | PATH | PREFIX | PROGRAM) _filedir ;;
    esac
}

# Completes an option or its value. Fails if the cursor is in neither.
_ppw_complete_option() {
    local spelling value choices
    if _ppw_find_option "$prev" || $split; then
        _ppw_complete_value
    elif [[ $cur == -* ]]; then
        while IFS=';' read -r spelling value _; do
            [[ $spelling == --* && $value ]] && spelling+='='
            _ppw_offer "$spelling"
        done <<<"$options"
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    else
        return 1
    fi
    return 0
}

# For a program whose options, from the given place on, are followed by another command.
_ppw_complete_launch() {
    local place=0 before
    _ppw_find_operands "$1"
    ((${#operands[@]})) || ! _ppw_complete_option || return 0
    # COMP_WORDS, which _command_offset counts in, is also split at each equals sign.
    printf -v before %s "${words[@]:0:${operands[0]-$cword}}"
    while [[ $before ]] && ((place < COMP_CWORD)); do
        before=${before:${#COMP_WORDS[place++]}}
    done
    _command_offset "$place"
}

# For ppwprof's words from the given place on. Further arguments are more commands to offer.
_ppw_complete_analysis() {
    local view=profile
    if [[ ${words[$1]} == monitor ]] && (($1 < cword)); then
        _ppw_read_help "$program" monitor --help
        _ppw_complete_launch $(($1 + 1))
        return
    fi
    _ppw_read_help "$program" --help
    _ppw_find_operands "$1"
    ((${#operands[@]} == 0)) || [[ ${words[operands[0]]} == *[./]* ]] || view=${words[operands[0]]}
    _ppw_complete_option && return
    if [[ $view == workspace ]] && ((${#operands[@]} == 2)); then
        _ppw_offer_read < <(_ppw_entries Commands | grep '^workspace ' | grep -oE ' [a-z]+')
        return
    fi
    _filedir
    ((${#operands[@]} == 0)) || return 0
    _ppw_offer "${@:2}"
    _ppw_offer_read < <(_ppw_terms Views && _ppw_terms Commands)
}

_ppw() {
    # shellcheck disable=SC2034 # bash-completion 2.12 sets was_split as well
    local cur prev words cword split was_split help options operands view='' i first=1
    local program=${1/#\~/$HOME}
    _init_completion -s -n : || return

    case ${program##*/} in
    ppwprof) _ppw_complete_analysis 1 ;;
    ppwmpi)
        for ((i = 1; i < cword; i++)); do
            [[ ${words[i]} != --then ]] || first=$((i + 1))
        done
        program=${program%mpi}prof
        _ppw_complete_analysis "$first" pack
        [[ $cur != -* ]] || _ppw_offer --then
        ;;
    ppwrun | psrun)
        _ppw_read_help "$program" --help
        _ppw_complete_launch 1
        ;;
    *)
        case ${program##*/} in
        *cc | *c++ | *fort) _ppw_read_help "$program" --ppw-help ;;
        *) _ppw_read_help "$program" --help ;;
        esac
        options=$(_ppw_options)
        _ppw_complete_option && return
        case ${program##*/} in
        ppwhelp) _ppw_offer_read < <("$program" --list | cut -d' ' -f1) ;;
        ppw-config) _ppw_offer_read < <(_ppw_terms Components) ;;
        ppw-agent | psinv) ;;
        *) _filedir ;;
        esac
        ;;
    esac
}

# Each program's name is a link to this file.
complete -F _ppw "${BASH_SOURCE[0]##*/}"

# Turns a program's --help into its manual page. Takes -v name=, version= and others=.
#
# The help has usage lines, then a paragraph whose first sentence says what the program does.
# After that, a line that ends in a colon heads the indented entries below it. An entry is a term,
# two spaces and a text, which may go on in lines that are indented further.

# Not gsub(), since awks differ on backslashes in its replacement.
function replace(text, old, new,    at, done) {
    for (; (at = index(text, old)); text = substr(text, at + length(old)))
        done = done substr(text, 1, at - 1) new
    return done text
}

function roff(text) {
    text = replace(replace(text, "…", "..."), "\\", "\\e")
    text = replace(replace(text, "-", "\\-"), "'", "\\(aq")
    return text ~ /^\./ ? "\\&" text : text
}

function add(line) {
    body = body line "\n"
}

function enter(title) {
    if (section != title)
        add(".SH \"" roff(title) "\"")
    section = title
}

function add_heading(title) {
    if (title ~ /^(Views|Commands|Examples?|Charts.*|Formats.*|Environment|Components|Wrappers)$/) {
        enter(title ~ /,/ ? toupper(substr(title, 1, index(title, ",") - 1)) : toupper(title))
        if (title ~ /,/)
            add("F" roff(substr(title, index(title, ",") + 3)) ":")
        return
    }
    enter("OPTIONS")
    if (title !~ /Options$/)
        add(".SS \"" roff(title) "\"")
}

function add_entry(line,    cut, term) {
    sub(/^ +/, "", line)
    if (section == "DESCRIPTION")
        enter("OPTIONS")
    # A long option may have only one space after it.
    if (match(line, /^--[^ ,]+ /) || match(line, /  /))
        cut = RSTART + RLENGTH - 1
    else
        cut = length(line)
    term = substr(line, 1, cut)
    line = substr(line, cut + 1)
    sub(/ +$/, "", term)
    sub(/^ +/, "", line)
    add(".TP\n\\fB" roff(term) "\\fR")
    add(line == "" ? "\\&\\c" : roff(line))
}

function add_prose(line) {
    if (sub(/^Exit status: /, "", line))
        enter("EXIT STATUS")
    else if (section != "DESCRIPTION" && after_gap)
        enter("NOTES")
    if (after_gap && body !~ /"\n$/)
        add(".PP")
    if (section == "DESCRIPTION")
        summary = summary line " "
    add(roff(line))
}

{ line = $0 }
line == "" { after_gap = 1; next }
NR == 1 && sub(/^Usage: */, "", line) { in_usage = 1; line = " " line }
in_usage && sub(/^ +/, "", line) {
    if (line != "")
        usage = usage (usage == "" ? "" : ".br\n") roff(line) "\n"
    next
}
in_usage { in_usage = 0; enter("DESCRIPTION") }
{
    if (line ~ /^[^ ].*:$/)
        add_heading(substr(line, 1, length(line) - 1))
    else if (sub(/^       +/, "", line))
        add((body ~ /\\c\n$/ ? "" : ".br\n") roff(line))
    else if (line ~ /^ /)
        add_entry(line)
    else
        add_prose(line)
    after_gap = 0
}

END {
    if (usage == "" || !match(summary, /\. /)) {
        print name ": its help lacks a usage line or a first sentence" >"/dev/stderr"
        exit 1
    }
    summary = tolower(substr(summary, 1, 1)) substr(summary, 2, RSTART - 2)
    gsub(/\\&\\c\n/, "", body)
    print ".TH " roff(toupper(name)) " 1 \"\" \"PPW " version "\" \"Parallel Performance Wizard\""
    print ".nh\n.ad l\n.SH NAME\n" roff(name) " \\- " roff(summary)
    printf ".SH SYNOPSIS\n%s%s.SH \"SEE ALSO\"\n", usage, body
    count = split(others, other)
    for (i = 1; i <= count; i++)
        if (other[i] != name) {
            printf "%s.BR %s (1)", separator, roff(other[i])
            separator = ",\n"
        }
    print "\n.PP\n.B ppwhelp\nopens the full manual."
}

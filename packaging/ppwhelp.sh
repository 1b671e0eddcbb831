#!/bin/sh
# Opens the installed manual.
manual='@docdir@'

usage() {
    cat <<'TEXT'
Usage: ppwhelp [OPTION...] [TOPIC]
Opens PPW's manual. It uses a web browser on a desktop, and a pager elsewhere.

Options:
  --list           List the topics
  --search=TEXT    Print the lines that hold TEXT, in any case
  --text           Stay in the terminal
  --browser        Use the browser
  --path           Print the page's file name, and open nothing
  -h, --help       Show this help
  --version        Show the version

Environment:
  BROWSER          The browser's command (default: xdg-open)
  PAGER            The pager's command (default: less, else more)

Examples:
  ppwhelp                     the first page, with the table of contents
  ppwhelp recording           all about ppwrun
  ppwhelp --search=throttl    where throttling is explained

Exit status: 0 done, 1 nothing was found, 2 wrong usage.
TEXT
}

fail() {
    printf 'ppwhelp: %s\n' "$2" | tr '\001-\011\013-\037\177' '[?*]' >&2
    exit "$1"
}

list() {
    for page in "$manual"/docs/*.md "$manual/CHANGELOG.md"; do
        read -r _ title <"$page"
        page=${page##*/}
        printf '%-18s%s\n' "${page%.md}" "$title"
    done | sed 's/^CHANGELOG/changelog/'
}

search() {
    [ -n "$1" ] || fail 2 "--search takes a text"
    found=$(cd "$manual" && grep -iF -e "$1" README.md CHANGELOG.md docs/*.md) ||
        fail 1 "the manual does not hold '$1'"
    printf '%s\n' "$found" | sed 's|^docs/||; s/\.md:/: /'
}

way='' topic='' prints_path=''
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) usage; exit ;;
    --version) echo 'ppwhelp (@PACKAGE_NAME@) @VERSION@'; exit ;;
    --list) list; exit ;;
    --search) search "${2:-}"; exit ;;
    --search=*) search "${1#*=}"; exit ;;
    --text | --browser) way=$1 ;;
    --path) prints_path=yes ;;
    -*) fail 2 "there is no option $1. Try 'ppwhelp --help'." ;;
    *)
        [ -z "$topic" ] || fail 2 "name one topic"
        topic=$(printf '%s' "$1" | tr '[:upper:]' '[:lower:]')
        ;;
    esac
    shift
done

case ${topic%.md} in
'' | readme) page=$manual/README ;;
changelog) page=$manual/CHANGELOG ;;
# These subjects share a page with others.
api) page=$manual/docs/compiling ;;
heap-and-io) page=$manual/docs/recording ;;
mpi | threads | pgas) page=$manual/docs/parallel ;;
spread) page=$manual/docs/hosts ;;
metrics) page=$manual/docs/counters ;;
charts) page=$manual/docs/analysis ;;
timeline) page=$manual/docs/gui ;;
findings) page=$manual/docs/waits ;;
sql | recipes) page=$manual/docs/scripting ;;
live-window) page=$manual/docs/monitoring ;;
probes | writing-probes) page=$manual/docs/agent ;;
otf2) page=$manual/docs/importing ;;
workspace-format) page=$manual/docs/formats ;;
*) page=$manual/docs/${topic%.md} ;;
esac
case $topic in */*) page= ;; esac
[ -f "$page.md" ] ||
    fail 1 "there is no topic '$topic'. 'ppwhelp --list' lists them, and --search=TEXT finds a word."

browser=${BROWSER:-xdg-open}
if [ -z "$way" ] && [ -t 1 ] && [ -n "$DISPLAY$WAYLAND_DISPLAY" ] && [ -f "$page.html" ] &&
    command -v "${browser%% *}" >/dev/null; then
    way=--browser
fi

if [ "$way" = --browser ]; then
    page=$page.html viewer=$browser
    [ -f "$page" ] || fail 1 "this PPW was built without cmark-gfm, so its manual is only text"
else
    page=$page.md viewer=cat
    [ ! -t 1 ] || viewer=${PAGER:-$(command -v less || echo more)}
fi
[ -z "$prints_path" ] || viewer="printf '%s\n'"
exec sh -c "$viewer \"\$1\"" ppwhelp "$page"

# Makes a page of the manual from the HTML that cmark-gfm writes. Takes -v top=, the way to its root.

function plain(html) {
    gsub(/<[^>]*>/, "", html)
    return html
}

# Headings get the anchors that the Markdown's links expect.
/^<h[1-6]>/ {
    if (title == "")
        title = plain($0)
    anchor = tolower(plain($0))
    gsub(/&[a-z]+;|[^a-z0-9_ -]/, "", anchor)
    gsub(/ /, "-", anchor)
    $0 = substr($0, 1, 3) " id=\"" anchor "\"" substr($0, 4)
}

{
    while (match($0, /href="[^":#]*\.md["#]/))
        $0 = substr($0, 1, RSTART + RLENGTH - 4) "html" substr($0, RSTART + RLENGTH - 1)
    body = body $0 "\n"
}

END {
    if (title == "")
        exit 1
    print "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">"
    print "<meta name=\"viewport\" content=\"width=device-width\">\n<title>" title "</title>"
    print "<link rel=\"stylesheet\" href=\"" top "manual.css\">"
    print "<nav><a href=\"" top "README.html#documentation\">PPW's manual</a></nav>"
    printf "%s</html>\n", body
}

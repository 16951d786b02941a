# Turns text into roff. `part` says what the text is:
#   page      the --help of a program, which gets sections
#   command   the --help of a subcommand, within a section
#   settings  Markdown, of which the table rows about STIPPLE_* variables are kept

function escaped(text,    result, at, letter) {
    gsub(/…/, "...", text)
    for (at = 1; at <= length(text); at++) {
        letter = substr(text, at, 1)
        result = result (letter == "\\" ? "\\e" : letter == "-" ? "\\-" : letter == "'" ? "\\(aq" : \
                         letter == "`" ? "\\(ga" : letter)
    }
    return "\\&" result
}

function item(term, meaning) { print ".TP\n\\fB" escaped(term) "\\fR\n" escaped(meaning) }

function enter(new_block, title) {
    if (block == "verbatim") print ".fi"
    if (part == "page" && title != section) print ".SH " (section = title)
    else if (new_block != "list") print ".PP"
    if (new_block == "verbatim") print ".nf"
    block = new_block
}

part == "settings" {
    if (!/^\| `STIPPLE_.*\|.*\|.*\|/) next
    gsub(/`|\]\([^)]*\)|\[/, "")
    split($0, cell, / *\| */)
    item(cell[2], cell[4] (cell[3] == "" ? "" : " Default: " cell[3] "."))
    next
}

!NF { if (block == "verbatim") print ".fi"; block = ""; next }
/^[A-Za-z ]*(Options|Commands):$/ { next }
sub(/^Usage:/, "") { enter("verbatim", "SYNOPSIS") }
sub(/^Examples?:/, "") { enter("verbatim", "EXAMPLES") }

block == "verbatim" {
    sub(/^ +/, "")
    if (NF) print "\\fB" escaped($0) "\\fR"
    next
}

sub(/^  /, "") && match($0, /[^ ]  +/) {
    term = substr($0, 1, RSTART)
    meaning = substr($0, RSTART + RLENGTH)
    if (block != "list") enter("list", "DESCRIPTION")
    item(term, meaning)
    next
}

{
    if (block != "text" && !/^ /) enter("text", "DESCRIPTION")
    sub(/^ +/, "")
    print escaped($0)
}

END { if (block == "verbatim") print ".fi" }

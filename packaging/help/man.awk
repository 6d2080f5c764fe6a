# Writes a man page for the command and one for each subcommand beside $OUTPUT.

function escaped(words) {
    words = replaced(replaced(replaced(words, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
    return words ~ /^\./ ? "\\&" words : words
}

function bold(words) {
    return "\\fB" escaped(words) "\\fR"
}

function put_option(key,    head, lines, count, i) {
    head = bold(flags[key])
    gsub(/ /, ", ", head)
    put(".TP\n" head (argument[key] == "" ? "" : " \\fI" escaped(argument[key]) "\\fR"))
    put(escaped(text[key]))
    count = split(choice_lines[key], lines, "\n")
    for (i = 1; i < count; i++) {
        split_columns(lines[i])
        put(".RS\n.TP\n" bold(left) "\n" escaped(right) "\n.RE")
    }
}

function put_examples(command,    i) {
    put(".SH EXAMPLES")
    for (i = 1; i <= example_count[command]; i++) {
        split_columns(example[command, i])
        if (right != "")
            put(".TP\n" bold(left) "\n" escaped(right))
        else
            put((i > 1 ? ".PP\n" : "") bold(left))
    }
}

function put_page(command, name, summary,    i) {
    sub(/[^\/]*$/, name ".1", output)
    put(".TH " toupper(name) " 1 \"\" \"nacre " ENVIRON["VERSION"] "\" \"Nacre manual\"\n.nh\n.ad l")
    put(".SH NAME\n" escaped(name) " \\- " escaped(summary))
    put(".SH SYNOPSIS\n" escaped(usage[command]))
    put(".SH DESCRIPTION\n" escaped(prose[command]))
    if (command == "") {
        put(".SH COMMANDS")
        for (i = 1; i <= command_count; i++)
            put(".TP\n" bold("nacre-" commands[i]) "(1)\n" escaped(purpose[commands[i]]))
    }
    put(".SH OPTIONS")
    for (i = 1; i <= option_count[command]; i++)
        put_option(command SUBSEP i)
    put_examples(command)
}

BEGIN {
    put_page("", "nacre", ENVIRON["SUMMARY"])
    put_rest()
    for (c = 1; c <= command_count; c++) {
        put_page(commands[c], "nacre-" commands[c], purpose[commands[c]])
        put(".SH SEE ALSO\n.BR nacre (1)")
    }
}

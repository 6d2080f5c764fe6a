# Writes the completion for zsh: $REST, and a function for each subcommand.

function quoted(words) {
    gsub(/'/, "'\"'\"'", words)
    return "'" words "'"
}

function escaped(words) {
    return replaced(replaced(replaced(words, "[", "\\["), "]", "\\]"), ":", "\\:")
}

function action(key,    kind) {
    kind = argument_kind(key)
    return kind == "choices" ? "(" choices[key] ")" : actions[kind]
}

function put_options(command,    i, key, names, count, n, value) {
    for (i = 1; i <= option_count[command]; i++) {
        key = command SUBSEP i
        value = argument[key] == "" ? "" : ":" argument[key] ":" action(key)
        count = split(flags[key], names, " ")
        for (n = 1; n <= count; n++)
            put("        " quoted("*" names[n] (value == "" ? "" : names[n] ~ /^--/ ? "=" : "+") \
                                    "[" escaped(text[key]) "]" value) " \\")
    }
}

BEGIN {
    actions["files"] = "_files"
    actions["folders"] = "_files -/"
    actions["metrics"] = "_nacre_metrics"
    actions["events"] = "_sequence _nacre_events"
    actions["nothing"] = " "

    put_rest()
    for (c = 1; c <= command_count; c++) {
        put("\n_nacre_command_" commands[c] "() {")
        put("    _arguments -S " (runs_a_program(commands[c]) ? "-A '-*' " : "") "\\")
        put_options(commands[c])
        put("        " quoted(runs_a_program(commands[c]) ? "*::program:_normal" : "*:file:_files") "\n}")
    }

    put("\n_nacre_start() {\n    local -a subcommands=(")
    for (c = 1; c <= command_count; c++)
        put("        " quoted(commands[c] ":" purpose[commands[c]]))
    put("    )\n    _arguments \\")
    put_options("")
    put("        '1:command:{_describe command subcommands}'\n}\n\n_nacre \"$@\"")
}

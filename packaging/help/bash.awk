# Writes the completion for bash: $REST, and the tables that it looks things up in.

function put_options(command,    i, all) {
    for (i = 1; i <= option_count[command]; i++)
        all = joined(all, flags[command, i])
    put("    '" command "') echo '" all "' ;;")
}

function put_arguments(command,    i, key, pattern) {
    for (i = 1; i <= option_count[command]; i++) {
        key = command SUBSEP i
        pattern = flags[key]
        gsub(/ /, " | " command ":", pattern)
        if (argument[key] != "")
            put("    " command ":" pattern ") echo '" argument_kind(key) " " choices[key] "' ;;")
    }
    put("    " command ":) echo " (runs_a_program(command) ? "programs" : "files") " ;;")
}

BEGIN {
    put_rest()

    put("\n_nacre_options() {\n    case $1 in")
    put_options("")
    for (c = 1; c <= command_count; c++)
        put_options(commands[c])
    put("    esac\n}\n\n_nacre_argument() {\n    case $1:${2-} in")
    for (c = 1; c <= command_count; c++) {
        put_arguments(commands[c])
        names = joined(names, commands[c])
    }
    put("    :) echo 'choices " names "' ;;\n    esac\n}\n\ncomplete -F _nacre nacre")
}

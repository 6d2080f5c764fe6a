# Reads the help of the command that $NACRE names, so that an option is described in one place.
# A second file of awk writes it to $OUTPUT in some form. The help of a subcommand looks like this:
#
#   Usage: nacre NAME ...
#
#   Prose.
#
#     -o, --option ARGUMENT  its text, which may go on in lines that are indented further
#     --view VIEW            one (default): a choice; other: a second one
#     --format FORMAT        one of:
#                              third  a choice on a line of its own
#
#   Examples:
#     nacre NAME ...  a remark
#
# It fills these, where the command "" is nacre itself:
#   commands[1..command_count], purpose[command], usage[command], prose[command],
#   option_count[command]; flags, argument, text, choices, choice_lines [command, 1..],
#   example_count[command]; example[command, 1..]

# Splits an indented line at its first gap, into `left` and `right`.
function split_columns(line) {
    sub(/^ +/, "", line)
    left = line
    right = ""
    if (match(line, /  +/)) {
        left = substr(line, 1, RSTART - 1)
        right = substr(line, RSTART + RLENGTH)
    }
}

# Awks disagree on backslashes in the replacement of gsub.
function replaced(words, old, new,    done, at) {
    while ((at = index(words, old))) {
        done = done substr(words, 1, at - 1) new
        words = substr(words, at + length(old))
    }
    return done words
}

function joined(list, word) {
    return list == "" ? word : list " " word
}

function add_option(command, line,    key, words, count, i) {
    key = command SUBSEP (++option_count[command])
    split_columns(line)
    text[key] = right
    count = split(left, words, /,? /)
    for (i = 1; i <= count; i++)
        if (words[i] ~ /^-/)
            flags[key] = joined(flags[key], words[i])
        else
            argument[key] = words[i]

    count = split(right, words, /; /)
    for (i = 1; i <= count; i++)
        if (argument[key] != "" && words[i] ~ /^[a-z]+( \(default\))?: /) {
            sub(/[ :].*/, "", words[i])
            choices[key] = joined(choices[key], words[i])
        }
}

function continue_option(key, line) {
    split_columns(line)
    if (right == "") {
        text[key] = text[key] " " left
    } else {
        choices[key] = joined(choices[key], left)
        choice_lines[key] = choice_lines[key] line "\n"
    }
}

function read_help(command,    source, line, in_examples) {
    source = "\"$NACRE\" " command " --help"
    while ((source | getline line) > 0) {
        if (sub(/^Usage: /, "", line))
            usage[command] = line
        else if (line == "Examples:" || line == "")
            in_examples = line != ""
        else if (in_examples)
            example[command, ++example_count[command]] = line
        else if (line ~ /^  -/)
            add_option(command, line)
        else if (line ~ /^   /)
            continue_option(command SUBSEP option_count[command], line)
        else if (line !~ /^ /)
            prose[command] = joined(prose[command], line)
        else if (command == "") {
            split_columns(line)
            commands[++command_count] = left
            purpose[left] = right
        }
    }
    close(source)
    if (usage[command] == "") {
        print "'nacre " command " --help' printed no usage" > "/dev/stderr"
        exit 1
    }
    if (command != "")
        add_option(command, "-h, --help  print the options and some examples")
}

# What an option's argument is completed with: choices, files, folders, metrics, events or nothing.
function argument_kind(key) {
    if (choices[key] != "")
        return "choices"
    if (flags[key] == "--metric")
        return "metrics"
    if (argument[key] ~ /^EVENT/)
        return "events"
    if (argument[key] ~ /^(FILE|PATH)$/)
        return "files"
    return argument[key] == "DIR" ? "folders" : "nothing"
}

function runs_a_program(command) {
    return usage[command] ~ /COMMAND\.\.\.$/
}

function put(line) {
    print line > output
}

# Copies the part of the output that does not depend on the help.
function put_rest(    line) {
    while ((getline line < ENVIRON["REST"]) > 0)
        put(line)
}

BEGIN {
    output = ENVIRON["OUTPUT"]
    read_help("")
    for (c = 1; c <= command_count; c++)
        read_help(commands[c])
}

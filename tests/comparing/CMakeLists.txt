nacre_command_test(comparing .)

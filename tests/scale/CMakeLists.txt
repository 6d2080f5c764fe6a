nacre_command_test(scale .)

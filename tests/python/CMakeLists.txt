nacre_command_test(python .)

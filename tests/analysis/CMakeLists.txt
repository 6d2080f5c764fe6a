nacre_command_test(analysis .)

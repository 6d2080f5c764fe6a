nacre_command_test(report .)

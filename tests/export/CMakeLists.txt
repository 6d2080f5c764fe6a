nacre_command_test(export .)

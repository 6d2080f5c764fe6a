nacre_command_test(shipping .)

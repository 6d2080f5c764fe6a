nacre_command_test(workers . SLOW)

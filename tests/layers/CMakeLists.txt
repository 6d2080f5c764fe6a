nacre_command_test(layers test_includes.py)

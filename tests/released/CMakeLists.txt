nacre_command_test(released test_released.py)

nacre_command_test(control test_control.py)

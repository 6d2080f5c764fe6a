nacre_command_test(oracle test_oracle.py)

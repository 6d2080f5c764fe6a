nacre_command_test(record_contract test_contract.py)
nacre_command_test(record_hazards test_hazards.py)
nacre_command_test(record_mpi test_mpi.py)

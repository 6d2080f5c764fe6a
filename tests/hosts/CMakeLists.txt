nacre_command_test(file_systems test_file_systems.py)
nacre_command_test(hosts test_hosts.py ALONE)
nacre_command_test(placement test_placement.py ALONE)
nacre_command_test(hangs test_hangs.py)

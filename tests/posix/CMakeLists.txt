nacre_command_test(posix_threads test_threads.py)
nacre_command_test(posix_io test_io.py)

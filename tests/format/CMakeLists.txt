nacre_unit_test(format SOURCES test_format.c random_log.c LIBRARIES nacre_format nacre_log_writer)
nacre_unit_test(run_directory SOURCES test_run_directory.c LIBRARIES nacre_format)

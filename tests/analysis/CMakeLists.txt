nacre_unit_test(blame SOURCES test_blame.c simulation.c LIBRARIES nacre_analysis)
nacre_unit_test(window_causes SOURCES test_window_causes.c simulation.c LIBRARIES nacre_analysis)
nacre_command_test(analysis . ALONE)

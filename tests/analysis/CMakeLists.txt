nacre_unit_test(blame SOURCES test_blame.c simulation.c LIBRARIES nacre_report)
nacre_unit_test(causes SOURCES test_causes.c simulation.c LIBRARIES nacre_report)
nacre_unit_test(kernel SOURCES test_kernel.c LIBRARIES nacre_trace)
nacre_command_test(analysis . SLOW)

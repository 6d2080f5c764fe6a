nacre_unit_test(noise SOURCES test_noise.c ../analysis/simulation.c LIBRARIES nacre_report)
nacre_command_test(comparing .)

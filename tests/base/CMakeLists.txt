nacre_unit_test(base SOURCES test_base.c LIBRARIES nacre_trace)

nacre_unit_test(words SOURCES test_words.c LIBRARIES nacre_report)
nacre_unit_test(subjects SOURCES test_subjects.c LIBRARIES nacre_report)
nacre_command_test(report .)

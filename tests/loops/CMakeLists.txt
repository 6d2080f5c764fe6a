add_executable(list_loops list_loops.c)
target_link_libraries(list_loops PRIVATE nacre_loops nacre_checked)
set_target_properties(list_loops PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

nacre_unit_test(loops_bytes SOURCES test_bytes.c LIBRARIES nacre_loops)
nacre_command_test(loops .)

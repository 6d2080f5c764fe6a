add_executable(list_trace list_trace.c)
target_link_libraries(list_trace PRIVATE nacre_library nacre_checked)

# It needs a trace, so test_library.py runs it.
add_executable(library_contract contract.c)
target_link_libraries(library_contract PRIVATE
  nacre_library nacre_checked PkgConfig::CMOCKA Threads::Threads)

nacre_command_test(library .)

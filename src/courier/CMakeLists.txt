# Started by the recorder on whatever node it runs, so it too links to libc alone.
add_executable(nacre-courier copy.c main.c)
target_link_libraries(nacre-courier PRIVATE Threads::Threads)
set_target_properties(nacre-courier PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NACRE_PRIVATE_LIB})
install(TARGETS nacre-courier RUNTIME DESTINATION ${NACRE_PRIVATE_LIB})

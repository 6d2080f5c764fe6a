# The preloaded library. It links to libc alone, and binds at once because lazy binding needs much
# stack and is not safe in a signal handler.
file(GLOB sources CONFIGURE_DEPENDS *.c *.S)
add_library(nacre_record MODULE ${sources} ../counters/file_counter.c ../counters/plan.c)
target_link_libraries(nacre_record PRIVATE
  nacre_agents nacre_launch nacre_log_writer nacre_unwind nacre_adapters Threads::Threads
  ${CMAKE_DL_LIBS})
target_compile_options(nacre_record PRIVATE -ftls-model=initial-exec -U_FORTIFY_SOURCE)
target_link_options(nacre_record PRIVATE -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete)
# Two segments where there would be four: each costs every process a mapping and faults.
target_link_options(nacre_record PRIVATE -Wl,-z,noseparate-code)
set_target_properties(nacre_record PROPERTIES
  OUTPUT_NAME nacre-record
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NACRE_PRIVATE_LIB})
install(TARGETS nacre_record LIBRARY DESTINATION ${NACRE_PRIVATE_LIB})
install(FILES ${PROJECT_SOURCE_DIR}/include/nacre/nacre.h ${PROJECT_SOURCE_DIR}/include/nacre/nacre.f90
  DESTINATION include/nacre)

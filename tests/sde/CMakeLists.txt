add_library(sde_example SHARED ${PROJECT_SOURCE_DIR}/examples/sde/Lib_With_Recorder.c)
target_link_libraries(sde_example PRIVATE nacre_sde)
target_include_directories(sde_example INTERFACE ${PROJECT_SOURCE_DIR}/examples/sde)
set_target_properties(sde_example PROPERTIES C_VISIBILITY_PRESET default)

nacre_unit_test(sde_counters SOURCES test_counters.c LIBRARIES nacre_papi nacre_sde)
nacre_unit_test(sde_collections SOURCES test_collections.c
  LIBRARIES nacre_papi nacre_sde sde_example)

get_target_property(sde_sources nacre_sde_objects SOURCES)
add_executable(sde_threads threads.c ${sde_sources})
target_include_directories(sde_threads PRIVATE ${PROJECT_SOURCE_DIR}/include/nacre/papi)
target_compile_options(sde_threads PRIVATE -fsanitize=thread -O1)
target_link_libraries(sde_threads PRIVATE -fsanitize=thread Threads::Threads ${CMAKE_DL_LIBS})

# These have no run path, so that a test can give them either libsde.
add_executable(sde_publisher publisher.c)
add_library(sde_plugin MODULE plugin.c)
add_executable(sde_host host.c)
target_link_libraries(sde_publisher PRIVATE nacre_sde Threads::Threads)
target_link_libraries(sde_plugin PRIVATE nacre_sde)
target_link_libraries(sde_host PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(sde_host PRIVATE ${PROJECT_SOURCE_DIR}/include/nacre/papi)
target_compile_options(sde_publisher PRIVATE -fno-optimize-sibling-calls)
set_target_properties(sde_publisher sde_plugin PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(sde_publisher_static publisher.c)
target_include_directories(sde_publisher_static PRIVATE ${PROJECT_SOURCE_DIR}/include/nacre/papi)
target_link_libraries(sde_publisher_static PRIVATE nacre_sde_static)

nacre_command_test(sde_interfaces test_interfaces.py)
nacre_command_test(sde_recording test_recording.py)
nacre_command_test(sde_commands test_commands.py)

add_library(faults_scarce_memory MODULE scarce_memory.c)
target_link_libraries(faults_scarce_memory PRIVATE ${CMAKE_DL_LIBS})
add_executable(faults_parent parent.c)
add_executable(faults_secretive secretive.c)
target_link_libraries(faults_secretive PRIVATE nacre_papi nacre_sde)

nacre_command_test(faults .)

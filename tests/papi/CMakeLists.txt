get_target_property(papi_sources nacre_papi_objects SOURCES)
get_target_property(headers nacre_papi_objects INTERFACE_INCLUDE_DIRECTORIES)

# The library itself cannot carry the sanitizers' runtime, so a sanitized build tests a copy.
if(NACRE_SANITIZE)
  add_library(papi_tested STATIC ${papi_sources})
else()
  add_library(papi_tested STATIC $<TARGET_OBJECTS:nacre_papi_objects>)
endif()
target_include_directories(papi_tested PUBLIC ${headers})
target_link_libraries(papi_tested PUBLIC nacre_counters nacre_sde nacre_checked)

add_library(papi_support OBJECT support.c)
target_link_libraries(papi_support PUBLIC papi_tested PkgConfig::CMOCKA)
foreach(name sets information overflow rates)
  nacre_unit_test(papi_${name} SOURCES test_${name}.c LIBRARIES papi_support)
  target_compile_options(test_papi_${name} PRIVATE -Wno-unused-parameter)
endforeach()
target_link_options(test_papi_rates PRIVATE LINKER:--wrap=syscall)

add_executable(papi_regions programs/regions.c)
target_link_libraries(papi_regions PRIVATE papi_tested)

# ThreadSanitizer has to see all three libraries. Unoptimised, they compile quickly.
get_target_property(counters_sources nacre_counters SOURCES)
get_target_property(sde_sources nacre_sde_objects SOURCES)
add_executable(papi_threads programs/threads.c ${papi_sources} ${counters_sources} ${sde_sources})
target_include_directories(papi_threads PRIVATE
  ${headers} $<TARGET_PROPERTY:nacre_counters,INCLUDE_DIRECTORIES>)
target_compile_definitions(papi_threads PRIVATE
  $<TARGET_PROPERTY:nacre_counters,COMPILE_DEFINITIONS>)
target_compile_options(papi_threads PRIVATE -fsanitize=thread -O0)
target_link_options(papi_threads PRIVATE -fsanitize=thread -rdynamic)
target_link_libraries(papi_threads PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

nacre_command_test(papi .)

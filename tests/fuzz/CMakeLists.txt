add_library(fuzz_support STATIC fuzz.c)
target_link_libraries(fuzz_support PUBLIC nacre_base)
target_compile_definitions(fuzz_support PUBLIC
  RELEASED_RUN="${PROJECT_SOURCE_DIR}/tests/released/format-1")
add_library(fuzz_replay STATIC replay.c)
target_link_libraries(fuzz_replay PUBLIC fuzz_support)
add_custom_target(fuzzers)

# Following comparisons helps to get through a parser. Behind it, that only takes time.
if(NACRE_FUZZ)
  foreach(target nacre_base nacre_analysis nacre_report)
    target_compile_options(${target} PRIVATE -fno-sanitize-coverage=trace-cmp)
  endforeach()
endif()

# nacre_fuzzer(NAME library...): the harness NAME.c, and a test that replays inputs/NAME.
function(nacre_fuzzer name)
  add_executable(fuzz_${name} ${name}.c)
  add_dependencies(fuzzers fuzz_${name})
  if(NACRE_FUZZ)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support ${ARGN} -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay ${ARGN})
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${name})
    set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 120)
  endif()
endfunction()

nacre_fuzzer(run nacre_report)
nacre_fuzzer(inventory nacre_format)
nacre_fuzzer(snapshot nacre_symbols)
nacre_fuzzer(eh_frame nacre_symbols nacre_unwind)
nacre_fuzzer(instructions nacre_unwind)
nacre_fuzzer(loops nacre_loops)
nacre_fuzzer(saved_loops nacre_loops)
nacre_fuzzer(event_names nacre_counters nacre_report)
target_sources(fuzz_event_names PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/event_names.c)

nacre_command_test(fuzz_formulas test_formulas.py)

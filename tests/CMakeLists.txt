pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

# nacre_unit_test(NAME SOURCES file... LIBRARIES target...): a cmocka program.
function(nacre_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${ARG_LIBRARIES} nacre_checked PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

# nacre_command_test(NAME file.py [ALONE] [ONCE] [SLOW]): pytest cases that use the command as a
# user would. ALONE is for ranks that spin, and for tests that another's load would disturb. CI does
# not repeat those marked ONCE under the sanitizers: they mostly gather samples, or try only the
# recorder, which is never sanitized. SLOW ones start first, so that no core idles at the end.
function(nacre_command_test name file)
  cmake_parse_arguments(ARG "ALONE;ONCE;SLOW" "" "" ${ARGN})
  add_test(NAME ${name} COMMAND ${PYTEST} -q ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "NACRE_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
  if(ARG_ALONE)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
  if(ARG_ONCE)
    set_tests_properties(${name} PROPERTIES LABELS once)
  endif()
  if(ARG_SLOW)
    set_tests_properties(${name} PROPERTIES COST 1000)
  endif()
endfunction()

nacre_add_folders(*)

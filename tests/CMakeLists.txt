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

# nacre_command_test(NAME file.py [ALONE] [TIMED]): pytest cases that use the command as a user
# would. ALONE is for ranks that spin, and for tests that another's load would disturb. TIMED ones
# run alone too, and spend most of their time gathering samples, so CI does not repeat them under
# the sanitizers.
function(nacre_command_test name file)
  cmake_parse_arguments(ARG "ALONE;TIMED" "" "" ${ARGN})
  add_test(NAME ${name} COMMAND ${PYTEST} -q ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "NACRE_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
  if(ARG_ALONE OR ARG_TIMED)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
  if(ARG_TIMED)
    set_tests_properties(${name} PROPERTIES LABELS timed)
  endif()
endfunction()

nacre_add_folders(*)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(nacre ${sources})
target_link_libraries(nacre PRIVATE nacre_counters nacre_format nacre_launch nacre_report nacre_symbols nacre_team m)
target_compile_definitions(nacre PRIVATE
  NACRE_VERSION="${PROJECT_VERSION}"
  NACRE_PRIVATE_LIB="${NACRE_PRIVATE_LIB}"
  NACRE_RECORDER="${NACRE_PRIVATE_LIB}/$<TARGET_FILE_NAME:nacre_record>")
add_dependencies(nacre nacre-courier nacre_sde nacre_record)
set_target_properties(nacre PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NACRE_BIN_DIR})
install(TARGETS nacre EXPORT Nacre RUNTIME DESTINATION bin)

nacre_unit_test(definitions SOURCES test_definitions.c LIBRARIES nacre_report)
nacre_command_test(viewer . SLOW)

pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET otf2)
add_executable(viewer_make_trace ${PROJECT_SOURCE_DIR}/bench/make_trace.c)
target_link_libraries(viewer_make_trace PRIVATE PkgConfig::OTF2)

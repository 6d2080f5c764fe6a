pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(nacre_report STATIC ${sources})
target_link_libraries(nacre_report PUBLIC nacre_analysis PRIVATE PkgConfig::JANSSON)

pkg_search_module(OTF2 REQUIRED IMPORTED_TARGET otf2 open-trace-format2)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(nacre_trace STATIC ${sources})
target_link_libraries(nacre_trace PUBLIC nacre_base nacre_format nacre_launch nacre_loops nacre_symbols m PRIVATE PkgConfig::OTF2)

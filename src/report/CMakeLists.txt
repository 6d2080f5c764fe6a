pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_search_module(OTF2 REQUIRED IMPORTED_TARGET otf2 open-trace-format2)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
file(GLOB sources CONFIGURE_DEPENDS *.c export/*.c html/*.c)
add_library(nacre_report STATIC ${sources})
target_link_libraries(nacre_report PUBLIC nacre_analysis nacre_source_hashes PkgConfig::JANSSON
  PRIVATE nacre_counters PkgConfig::OTF2 PkgConfig::ZLIB)
include(html/viewer_files.cmake)
nacre_embed_viewer(nacre_report)

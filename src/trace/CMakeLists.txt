file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(nacre_trace STATIC ${sources})
target_link_libraries(nacre_trace PUBLIC nacre_base nacre_format nacre_symbols)

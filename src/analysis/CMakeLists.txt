file(GLOB sources CONFIGURE_DEPENDS *.c patterns/*.c)
add_library(nacre_analysis STATIC ${sources})
target_link_libraries(nacre_analysis PUBLIC nacre_trace m)

# Goes into the measured process.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(nacre_agents STATIC ${sources})
target_compile_options(nacre_agents PRIVATE -ftls-model=initial-exec -U_FORTIFY_SOURCE -fno-plt)
install(FILES ${PROJECT_SOURCE_DIR}/include/nacre/agent.h DESTINATION include/nacre)

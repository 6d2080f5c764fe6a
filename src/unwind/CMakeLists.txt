add_library(nacre_unwind STATIC
  cfi.c exports.c expression.c loader.c memory.c modules.c rule_cache.c stack.c step.c walk.c
  x86_64_decode.c x86_64_recover.c)
# Lazy binding in a signal handler would save every vector register on the program's stack.
target_compile_options(nacre_unwind PRIVATE -fno-plt)
target_link_libraries(nacre_unwind PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)

add_library(nacre_base STATIC
  error.c files.c interruption.c map.c memory.c parallel.c sort.c whole_file.c)
target_link_libraries(nacre_base PUBLIC nacre_checked Threads::Threads)

# Shared by the command and the measured process, so it needs libc alone.
add_library(nacre_launch STATIC
  daemons.c injection.c job.c plug_ins.c process.c program.c settings.c task_clock.c)
target_link_libraries(nacre_launch PUBLIC ${CMAKE_DL_LIBS})

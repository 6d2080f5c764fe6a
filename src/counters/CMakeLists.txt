find_path(PFM_INCLUDE_DIR perfmon/pfmlib.h)
if(NOT PFM_INCLUDE_DIR)
  message(FATAL_ERROR "libpfm4 is missing: run scripts/install-deps")
endif()

# It goes into users' programs, so it links to libc alone and loads libpfm4 when a name needs it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(nacre_counters STATIC ${sources})
target_include_directories(nacre_counters SYSTEM PRIVATE ${PFM_INCLUDE_DIR})
target_compile_definitions(nacre_counters PRIVATE NACRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(nacre_counters PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# A stand-in for PAPI's libsde.so.1. It runs inside users' programs, and links to libc alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(nacre_sde_objects OBJECT ${sources})
target_link_libraries(nacre_sde_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(nacre_sde SHARED)
add_library(nacre_sde_static STATIC)
target_link_libraries(nacre_sde PRIVATE nacre_sde_objects)
target_link_libraries(nacre_sde_static PRIVATE nacre_sde_objects)
# Threads that end call into it, so it must not be unloaded.
target_link_options(nacre_sde PRIVATE -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete)
target_include_directories(nacre_sde INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/nacre/papi> $<INSTALL_INTERFACE:include/nacre/papi>)

set(folder ${NACRE_PRIVATE_LIB}/papi)
set_target_properties(nacre_sde nacre_sde_static PROPERTIES OUTPUT_NAME sde SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
install(TARGETS nacre_sde EXPORT Nacre DESTINATION ${folder})
install(TARGETS nacre_sde_static DESTINATION ${folder})

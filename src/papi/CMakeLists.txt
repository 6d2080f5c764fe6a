# The package nacre-papi lies in subfolders, so that it does not shadow a system's PAPI. The build
# tree has a copy, laid out as an installation is.
set(headers_dir include/nacre/papi)
set(built_headers ${PROJECT_BINARY_DIR}/${headers_dir})

file(MAKE_DIRECTORY ${built_headers})
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${headers_dir}/*)
foreach(header IN LISTS headers)
  configure_file(${header} ${built_headers}/ COPYONLY)
endforeach()

# Fortran gets every macro without arguments, and every enumerator but the presets' indices.
set(constants "")
foreach(header papi_constants.h papi_devices.h papiStdEventDefs.h)
  file(READ ${PROJECT_SOURCE_DIR}/${headers_dir}/${header} text)
  string(REPLACE "," " ," text "${text}")
  string(REGEX MATCHALL "(#define|\n   |[{,]) PAPIF?_[A-Z0-9_]+[ \n]" found "${text}")
  list(TRANSFORM found REPLACE "^[^P]*([A-Z0-9_]+).$" "CONSTANT(\\1)\n")
  list(APPEND constants ${found})
endforeach()
list(JOIN constants "" constants)
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/constants.def CONTENT "${constants}")

add_executable(papi_fortran_headers fortran_headers.c)
target_include_directories(papi_fortran_headers PRIVATE
  ${PROJECT_SOURCE_DIR}/${headers_dir} ${CMAKE_CURRENT_BINARY_DIR})
set(fortran_headers fpapi.h f77papi.h f90papi.h)
list(TRANSFORM fortran_headers PREPEND ${built_headers}/)
add_custom_command(OUTPUT ${fortran_headers}
  COMMAND papi_fortran_headers ${built_headers} DEPENDS papi_fortran_headers)
add_custom_target(nacre_papi_headers ALL DEPENDS ${fortran_headers})

# It runs inside users' programs, and links to libc alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /fortran_headers.c$)
add_library(nacre_papi_objects OBJECT ${sources})
target_include_directories(nacre_papi_objects PUBLIC ${PROJECT_SOURCE_DIR}/${headers_dir})

add_library(nacre_papi SHARED $<TARGET_OBJECTS:nacre_papi_objects>)
# It needs libsde even if nothing calls that yet: a library that publishes events may come later.
target_link_libraries(nacre_papi PRIVATE nacre_counters -Wl,--no-as-needed nacre_sde -Wl,--as-needed)
set_target_properties(nacre_papi PROPERTIES INSTALL_RPATH $ORIGIN)
target_include_directories(nacre_papi INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${headers_dir}> $<INSTALL_INTERFACE:${headers_dir}>)
target_link_libraries(nacre_papi INTERFACE $<INSTALL_INTERFACE:Nacre::sde>)
# Signals, ending threads and exit all call into it, so it must not be unloaded.
target_link_options(nacre_papi PRIVATE
  -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete -Wl,-Bsymbolic-functions)
set(libraries_dir ${NACRE_PRIVATE_LIB}/papi)
set_target_properties(nacre_papi PROPERTIES OUTPUT_NAME papi SOVERSION 7.2
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${libraries_dir})

# The archive is one object, in which the inner names are local and cannot clash with a program's.
set(archive ${PROJECT_BINARY_DIR}/${libraries_dir}/libpapi.a)
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_LINKER} -r -o papi.o
    $<TARGET_OBJECTS:nacre_papi_objects> $<TARGET_FILE:nacre_counters>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden papi.o
  COMMAND ${CMAKE_AR} rcs ${archive} papi.o
  DEPENDS nacre_papi COMMAND_EXPAND_LISTS)
add_custom_target(nacre_papi_static ALL DEPENDS ${archive})

configure_file(nacre-papi.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/nacre-papi.pc @ONLY)

install(TARGETS nacre_papi EXPORT Nacre DESTINATION ${libraries_dir})
install(FILES ${archive} DESTINATION ${libraries_dir})
install(FILES ${headers} ${fortran_headers} DESTINATION ${headers_dir})
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/nacre-papi.pc DESTINATION lib/pkgconfig)

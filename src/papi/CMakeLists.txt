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

# A sanitized library needs the sanitizers' runtime in the program that loads it.
list(JOIN sanitizers " " sanitizer_flags)
configure_file(nacre-papi.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/nacre-papi.pc @ONLY)

install(FILES ${headers} ${fortran_headers} DESTINATION ${headers_dir})
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/nacre-papi.pc DESTINATION lib/pkgconfig)

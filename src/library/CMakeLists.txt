file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(nacre_library SHARED ${sources})
target_link_libraries(nacre_library PRIVATE nacre_trace)
target_link_options(nacre_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(nacre_library PROPERTIES
  OUTPUT_NAME nacre VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# A sanitized library needs the sanitizers' runtime in the program that loads it.
target_link_options(nacre_library INTERFACE ${sanitizers})
list(JOIN sanitizers " " sanitizer_flags)
configure_file(nacre.pc.in nacre.pc @ONLY)

install(TARGETS nacre_library EXPORT Nacre LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/include/nacre/trace.h DESTINATION include/nacre)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nacre.pc DESTINATION lib/pkgconfig)

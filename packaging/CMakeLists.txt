# What an installation has beside the programs and libraries: CMake's package, and the manual.
include(CMakePackageConfigHelpers)

add_library(nacre_headers INTERFACE)
set_target_properties(nacre_headers PROPERTIES EXPORT_NAME headers)
set_target_properties(nacre PROPERTIES EXPORT_NAME command)
set_target_properties(nacre_library PROPERTIES EXPORT_NAME nacre)
set_target_properties(nacre_papi PROPERTIES EXPORT_NAME papi)
set_target_properties(nacre_sde PROPERTIES EXPORT_NAME sde)
install(TARGETS nacre_headers EXPORT Nacre INCLUDES DESTINATION include)
install(EXPORT Nacre NAMESPACE Nacre:: FILE NacreConfig.cmake DESTINATION lib/cmake/Nacre)
write_basic_package_version_file(NacreConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/NacreConfigVersion.cmake DESTINATION lib/cmake/Nacre)

find_program(AWK NAMES awk gawk mawk)
if(NOT AWK)
  message(FATAL_ERROR "awk is missing")
endif()
set(help ${CMAKE_CURRENT_SOURCE_DIR}/help)
set(share ${PROJECT_BINARY_DIR}/share)

# Runs help/FORM.awk on the command's help. NACRE_JOIN is for a build inside a batch job.
function(nacre_from_help form output)
  get_filename_component(folder ${share}/${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${share}/${output}
    COMMAND ${CMAKE_COMMAND} -E env NACRE=$<TARGET_FILE:nacre> NACRE_JOIN=0
      VERSION=${PROJECT_VERSION} "SUMMARY=${PROJECT_DESCRIPTION}"
      OUTPUT=${share}/${output} REST=${help}/${form}.rest
      ${AWK} -f ${help}/read.awk -f ${help}/${form}.awk
    DEPENDS nacre ${help}/read.awk ${help}/${form}.awk ${help}/${form}.rest VERBATIM)
  add_custom_target(nacre_${form} ALL DEPENDS ${share}/${output})
endfunction()

nacre_from_help(man man/man1/nacre.1)
nacre_from_help(bash bash-completion/completions/nacre)
nacre_from_help(zsh zsh/site-functions/_nacre)
install(DIRECTORY ${share} DESTINATION .)

install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/nacre)
install(DIRECTORY ../docs DESTINATION share/doc/nacre)
install(DIRECTORY ../examples DESTINATION share/doc/nacre
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)

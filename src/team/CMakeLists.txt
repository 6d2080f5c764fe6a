add_library(nacre_team STATIC team.c mpis.c)
target_link_libraries(nacre_team PUBLIC nacre_base PRIVATE m ${CMAKE_DL_LIBS})
target_compile_definitions(nacre_team PRIVATE NACRE_PRIVATE_LIB="${NACRE_PRIVATE_LIB}")

# Builds a transport against the mpi.h of that MPI's adapter, if there is one.
function(nacre_transport abi)
  set(prefix "")
  if(TARGET nacre_${abi})
    set(module nacre_team_${abi})
    get_target_property(headers nacre_${abi} INCLUDE_DIRECTORIES)
    list(GET headers -1 headers)
    add_library(${module} MODULE transport.c)
    target_include_directories(${module} SYSTEM PRIVATE ${headers})
    set_target_properties(${module} PROPERTIES PREFIX "" OUTPUT_NAME team-${abi}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NACRE_PRIVATE_LIB})
    install(TARGETS ${module} LIBRARY DESTINATION ${NACRE_PRIVATE_LIB})
    add_dependencies(nacre_team ${module})
    # A build for other machines loads nothing from this one's folders.
    if(NOT CMAKE_SKIP_INSTALL_RPATH)
      get_filename_component(prefix ${headers}/.. ABSOLUTE)
    endif()
  endif()
  target_compile_definitions(nacre_team PRIVATE PREFIX_OF_${abi}="${prefix}")
endfunction()

nacre_transport(openmpi)
nacre_transport(mpich)

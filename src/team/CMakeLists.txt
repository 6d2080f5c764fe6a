add_library(nacre_team STATIC team.c)
target_link_libraries(nacre_team PUBLIC nacre_base PRIVATE m ${CMAKE_DL_LIBS})

# Builds the transport for the MPI that pkg-config knows by one of the further arguments.
function(nacre_transport abi)
  pkg_search_module(TRANSPORT_${abi} QUIET ${ARGN})
  if(NOT TRANSPORT_${abi}_FOUND OR NOT abi IN_LIST NACRE_MPIS)
    message(NOTICE "Left out: nacre report under ${abi}'s launcher. It needs ${ARGV1}.pc for pkg-config.")
    return()
  endif()
  set(module nacre_team_${abi})
  add_library(${module} MODULE transport.c)
  # An MPI may list the libraries that it uses itself, which need not be installed for linking.
  set(libraries ${TRANSPORT_${abi}_LINK_LIBRARIES})
  list(FILTER libraries INCLUDE REGEX "mpi[^/]*$")
  target_link_libraries(${module} PRIVATE ${libraries})
  target_include_directories(${module} SYSTEM PRIVATE ${TRANSPORT_${abi}_INCLUDE_DIRS})
  set_target_properties(${module} PROPERTIES PREFIX "" OUTPUT_NAME team-${abi}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NACRE_PRIVATE_LIB}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${module} LIBRARY DESTINATION ${NACRE_PRIVATE_LIB})
  add_dependencies(nacre_team ${module})
endfunction()

nacre_transport(openmpi ompi-c)
nacre_transport(mpich mpich impi)

# Parts of the preloaded library. Nothing here links to an MPI: the adapters need only its header.
set(NACRE_MPI_INCLUDE_DIRS "" CACHE STRING "Folders with an mpi.h, before those found by themselves")

set(candidates ${NACRE_MPI_INCLUDE_DIRS})
foreach(package ompi-c mpich impi)
  pkg_check_modules(MPI_${package} QUIET ${package})
  list(APPEND candidates ${MPI_${package}_INCLUDE_DIRS})
endforeach()
find_program(MPICC mpicc)
if(MPICC)
  get_filename_component(mpicc_folder ${MPICC} DIRECTORY)
  list(APPEND candidates ${mpicc_folder}/../include)
endif()

add_library(nacre_adapters INTERFACE)
# A wrapper stores words one by one, and a vector load of two of them would wait for the cache.
set(wrapper_options -fno-tree-slp-vectorize)
target_compile_options(nacre_adapters INTERFACE ${wrapper_options})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/mpi/adapter.c)
target_sources(nacre_adapters INTERFACE ${sources})
# MPI's version must stay the first.
foreach(script mpi/stubs.map openmp/gomp.map posix/versions.map)
  target_link_options(nacre_adapters INTERFACE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${script}")
endforeach()

# Builds the adapter against the first mpi.h that defines the macro.
function(nacre_mpi_adapter abi macro)
  foreach(folder IN LISTS candidates)
    if(abi IN_LIST NACRE_MPIS AND EXISTS ${folder}/mpi.h)
      file(STRINGS ${folder}/mpi.h found REGEX "^#define ${macro}[ \t]")
      if(found)
        add_library(nacre_${abi} STATIC mpi/adapter.c)
        target_include_directories(nacre_${abi} SYSTEM PRIVATE ${folder})
        target_compile_definitions(nacre_${abi} PRIVATE MPI_ADAPTER=${abi}_adapter)
        target_compile_options(nacre_${abi} PRIVATE ${wrapper_options})
        target_link_libraries(nacre_adapters INTERFACE nacre_${abi})
        target_compile_definitions(nacre_adapters INTERFACE NACRE_WITH_${macro})
        return()
      endif()
    endif()
  endforeach()
  message(NOTICE "Left out: the MPI calls of ${abi}, whose programs will only be sampled. "
    "They need its mpi.h, from pkg-config, mpicc or NACRE_MPI_INCLUDE_DIRS.")
endfunction()

nacre_mpi_adapter(openmpi OPEN_MPI)
nacre_mpi_adapter(mpich MPICH)

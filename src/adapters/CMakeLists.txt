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
target_sources(nacre_adapters INTERFACE
  ${CMAKE_CURRENT_SOURCE_DIR}/sleep.c
  ${CMAKE_CURRENT_SOURCE_DIR}/mpi/dispatch.c
  ${CMAKE_CURRENT_SOURCE_DIR}/mpi/handles.c
  ${CMAKE_CURRENT_SOURCE_DIR}/libraries.c
  ${CMAKE_CURRENT_SOURCE_DIR}/mpi/weak_references.c
  ${CMAKE_CURRENT_SOURCE_DIR}/mpi/stubs_x86_64.S)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/mpi/stubs.map)
target_link_options(nacre_adapters INTERFACE "LINKER:--version-script=${version_script}")

foreach(file events.c gomp_regions.c gomp_runtime.c gomp_tasks.c gomp_tasks_x86_64.S gomp_waits.c ompt.c
    gomp_loops.c origins.c origins_x86_64.c)
  target_sources(nacre_adapters INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/openmp/${file})
endforeach()
# After MPI's, whose version must stay the first.
target_link_options(nacre_adapters INTERFACE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/openmp/gomp.map")

file(GLOB sde_sources CONFIGURE_DEPENDS sde/*.c sde/*.S)
target_sources(nacre_adapters INTERFACE ${sde_sources})

file(GLOB posix_sources CONFIGURE_DEPENDS posix/*.c)
target_sources(nacre_adapters INTERFACE ${posix_sources})
target_link_options(nacre_adapters INTERFACE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/posix/versions.map")

# Builds the adapter against the first mpi.h that defines the macro.
function(nacre_mpi_adapter abi macro)
  foreach(folder IN LISTS candidates)
    if(abi IN_LIST NACRE_MPIS AND EXISTS ${folder}/mpi.h)
      file(STRINGS ${folder}/mpi.h found REGEX "^#define ${macro}[ \t]")
      if(found)
        add_library(nacre_${abi} STATIC mpi/adapter.c)
        target_include_directories(nacre_${abi} SYSTEM PRIVATE ${folder})
        target_compile_definitions(nacre_${abi} PRIVATE MPI_ADAPTER=${abi}_adapter)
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

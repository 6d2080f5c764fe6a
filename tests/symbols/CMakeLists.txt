find_program(CLANG clang REQUIRED)
find_program(CLANGXX clang++ REQUIRED)
find_program(GCC gcc REQUIRED)
find_program(GXX g++ REQUIRED)
find_program(GFORTRAN gfortran REQUIRED)

# sample(NAME COMPILER SOURCE FLAG...). Samples need their own compilers and none of the project's
# flags, so they are not ordinary targets. A relative source path tests that it is made full again.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/samples)
function(sample name compiler source)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${output}
    COMMAND ${compiler} ${source} -o ${output} -fno-optimize-sibling-calls ${ARGN}
    DEPENDS ${sources}/${source} ${sources}/probe.h ${probe}
    WORKING_DIRECTORY ${sources} VERBATIM)
  set(samples ${samples} ${output} PARENT_SCOPE)
endfunction()

sample(probe.o ${GCC} probe.c -c -fPIC -D_GNU_SOURCE)
set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.o)
macro(program)
  sample(${ARGV} ${probe} -ldl)
endmacro()
macro(fortran_program name)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.modules)
  program(${name} ${GFORTRAN} procedures.F90 -fopenmp
    -J${CMAKE_CURRENT_BINARY_DIR}/${name}.modules ${ARGN})
endmacro()

program(c_gcc ${GCC} calls.c -O2 -gdwarf-5)
program(c_gcc_dwarf4_fixed ${GCC} calls.c -O3 -gdwarf-4 -no-pie -fno-pie)
program(c_gcc_g1 ${GCC} calls.c -O2 -g1 -fno-partial-inlining)
program(c_gcc_lto ${GCC} calls.c -O2 -g -flto)
program(c_gcc_compressed ${GCC} calls.c -O2 -g -gz)
program(c_gcc_split ${GCC} calls.c -O2 -g -gsplit-dwarf)
program(c_gcc_plain ${GCC} calls.c -O2)
program(c_gcc_no_id ${GCC} calls.c -O2 -g -Wl,--build-id=none)
program(c_clang ${CLANG} calls.c -O2 -gdwarf-5)
program(c_clang_dwarf4 ${CLANG} calls.c -O2 -gdwarf-4 -ffunction-sections -Wl,--gc-sections)
program(cxx_gcc_O0 ${GXX} classes.cc -O0 -g)
program(cxx_gcc ${GXX} classes.cc -O2 -g)
program(cxx_gcc_lto ${GXX} classes.cc -O2 -g -flto)
program(cxx_gcc_plain ${GXX} classes.cc -O0)
program(cxx_clang_O0 ${CLANGXX} classes.cc -O0 -g)
program(cxx_clang ${CLANGXX} classes.cc -O2 -g)
fortran_program(fortran_O0 -O0 -g)
fortran_program(fortran -O2 -g)
fortran_program(fortran_lto -O2 -g -flto)
fortran_program(fortran_plain -O0)

set(library_flags -O1 -g -fPIC -shared -fno-toplevel-reorder -Wl,--build-id)
sample(library.so ${GCC} library.c ${library_flags})
sample(library_rebuilt.so ${GCC} library.c ${library_flags} -DEDITION=2)
sample(library_ibt.so ${GCC} library.c ${library_flags} -fcf-protection -Wl,-z,ibtplt)
add_custom_target(symbols_samples DEPENDS ${samples})

add_library(symbols_test_support STATIC support.c)
target_compile_definitions(symbols_test_support PUBLIC
  SAMPLES="${CMAKE_CURRENT_BINARY_DIR}" SAMPLE_SOURCES="${sources}")
target_link_libraries(symbols_test_support PUBLIC nacre_symbols PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
add_dependencies(symbols_test_support symbols_samples)

foreach(topic names frames functions debug_files saving)
  nacre_unit_test(symbols_${topic} SOURCES test_${topic}.c LIBRARIES symbols_test_support)
endforeach()

cmake_minimum_required(VERSION 3.16)
project(nacre VERSION 0.1.0 LANGUAGES C ASM
  DESCRIPTION "find the source line that makes a parallel program slow")

option(NACRE_WERROR "Treat warnings as errors" OFF)
option(NACRE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(NACRE_FUZZ "Build tests/fuzz for libFuzzer; needs clang, NACRE_TESTS and NACRE_SANITIZE" OFF)
option(NACRE_TESTS "Build the tests and benchmarks" OFF)
set(NACRE_MPIS openmpi mpich CACHE STRING "The MPIs to build for, if they are found")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
# Clang would also object to a double that is tested for zero.
add_compile_options($<$<C_COMPILER_ID:GNU>:-Wfloat-conversion>)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  # Old versions warn of designated initializers too, if one holds a compound literal.
  add_compile_options(-Wno-missing-field-initializers)
endif()
if(NACRE_WERROR)
  add_compile_options(-Werror)
endif()
if(NACRE_FUZZ)
  # Also for the recorder's parsers, which are otherwise never sanitized.
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
endif()
include_directories(src include)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# The build tree has the shape of an installation, so the command finds its libraries one way.
set(NACRE_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(NACRE_PRIVATE_LIB lib/nacre)

# Code that runs outside the measured process links to this. Code inside it cannot carry
# AddressSanitizer's runtime into other people's programs.
add_library(nacre_checked INTERFACE)
if(NACRE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(nacre_checked INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  # This halves the time to compile our own libraries. Tests' programs keep the flags that they test.
  target_compile_options(nacre_checked INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,STATIC_LIBRARY>:-O1;-g1>")
  target_link_options(nacre_checked INTERFACE ${sanitizers})
endif()

# Adds each folder that the patterns match and that has a CMakeLists.txt.
function(nacre_add_folders)
  list(TRANSFORM ARGN APPEND /CMakeLists.txt)
  file(GLOB lists CONFIGURE_DEPENDS ${ARGN})
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

nacre_add_folders(src/*)
add_subdirectory(packaging)
if(NACRE_TESTS)
  enable_testing()
  nacre_add_folders(tests examples bench)
endif()

enable_language(ASM)

# Code to be walked through. It is loaded at run time, bound lazily, and never sanitized.
add_custom_target(unwind_libraries)
function(unwind_library name source)
  add_library(unwind_${name} MODULE ${source})
  set_target_properties(unwind_${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" C_VISIBILITY_PRESET default LINKER_LANGUAGE C)
  target_compile_options(unwind_${name} PRIVATE ${ARGN})
  target_link_options(unwind_${name} PRIVATE LINKER:-z,lazy LINKER:--build-id)
  add_dependencies(unwind_libraries unwind_${name})
endfunction()

unwind_library(workload_O0 workload.c -O0)
unwind_library(workload_O2 workload.c -O2)
unwind_library(workload_O3 workload.c -O3)
unwind_library(workload_untabled workload.c -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables)
unwind_library(assembly assembly.S)
unwind_library(plugin_small plugin.S -DFRAME_BYTES=8)
unwind_library(plugin_large plugin.S -DFRAME_BYTES=72)
unwind_library(plugin_anonymous plugin.S -DFRAME_BYTES=8)
target_link_options(unwind_plugin_anonymous PRIVATE LINKER:--build-id=none)
set_property(TARGET unwind_plugin_small PROPERTY LINK_OPTIONS LINKER:--build-id=0x0123456789abcdef)

add_library(unwind_harness STATIC harness.c stepper.c stepper.S)
target_compile_definitions(unwind_harness PUBLIC LIBRARY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(unwind_harness PUBLIC nacre_unwind nacre_checked PkgConfig::CMOCKA)
add_dependencies(unwind_harness unwind_libraries)

foreach(name stepping modules checks bad_input rule_cache decode)
  nacre_unit_test(unwind_${name} SOURCES test_${name}.c LIBRARIES unwind_harness)
endforeach()

# A program at a fixed address is the one module whose header is not at its bias.
nacre_unit_test(unwind_modules_fixed SOURCES test_modules.c LIBRARIES unwind_harness -no-pie)

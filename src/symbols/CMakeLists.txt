pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET GLOBAL libdw libelf zlib)
find_library(IBERTY_LIBRARY iberty)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty)
if(NOT IBERTY_LIBRARY OR NOT IBERTY_INCLUDE_DIR)
  message(FATAL_ERROR "libiberty is missing: run scripts/install-deps")
endif()

add_library(nacre_symbols STATIC
  address_sort.c cxx_names.c debug_files.c debug_info.c die_names.c eh_frame.c elf_file.c extract.c
  function_table.c memo.c names.c plt_x86_64.c range_map.c save.c snapshot.c symbols.c unit_index.c)
target_include_directories(nacre_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
# Without this, libiberty's headers declare a basename that clashes with the C library's.
target_compile_definitions(nacre_symbols PRIVATE HAVE_DECL_BASENAME=1)
target_link_libraries(nacre_symbols PUBLIC nacre_base PRIVATE PkgConfig::ELFUTILS ${IBERTY_LIBRARY})

pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
add_library(nacre_source_hashes STATIC source_hashes.c)
target_link_libraries(nacre_source_hashes PUBLIC nacre_symbols nacre_format PkgConfig::NETTLE)

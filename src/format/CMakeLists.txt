add_library(nacre_format STATIC
  inventory.c log_definitions.c log_reader.c log_stream.c clock_map.c run_directory.c)
target_link_libraries(nacre_format PUBLIC nacre_base)

# Goes into the measured process.
add_library(nacre_log_writer STATIC log_buffer.c log_writer.c)

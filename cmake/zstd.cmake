# Traces are compressed by zstd. It is linked in, since the recorder may need nothing but libc.
# A recorder for another processor can do without, and then refuses to trace.
if(RUBATO_RECORDER_ONLY)
  find_library(ZSTD libzstd.a)
else()
  find_library(ZSTD libzstd.a REQUIRED)
endif()
if(ZSTD)
  target_compile_definitions(format PRIVATE HAVE_ZSTD)
  target_link_libraries(format PUBLIC ${ZSTD})
endif()

# Their loops over columns are worth vector instructions.
set_source_files_properties(src/format/chunk.c src/format/trace_file.c
  PROPERTIES COMPILE_OPTIONS -O3)

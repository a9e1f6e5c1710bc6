# Watches the scheduler for `run --blocked`. Without libbpf or clang it is built without eBPF.
add_layer(observer USES base format machine analysis)

pkg_check_modules(BPF IMPORTED_TARGET libbpf>=1.0)
find_program(BPF_COMPILER NAMES clang)
if(BPF_FOUND AND BPF_COMPILER)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/bpf/wakers.bpf.c)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/wakers.bpf.o)
  list(TRANSFORM BPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${BPF_COMPILER} -target bpf -O2 -g -Wall -DHOST_${CMAKE_SYSTEM_PROCESSOR} ${includes}
            -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} -c ${source} -o ${object}
    DEPENDS ${source} bpf/wakers.h
    VERBATIM)
  set_source_files_properties(wakers.c PROPERTIES
    OBJECT_DEPENDS ${object}
    COMPILE_DEFINITIONS WAKERS_OBJECT="${object}")
  target_link_libraries(observer PRIVATE PkgConfig::BPF)
endif()

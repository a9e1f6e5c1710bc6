# librubato-reader.so, which exports only what include/rubato/reader.h declares.
add_library(rubato-reader SHARED reader.c cursors.c)
target_include_directories(rubato-reader PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(rubato-reader PRIVATE base format analysis pthread)
target_link_options(rubato-reader PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(rubato-reader PROPERTIES SOVERSION 1)
install(TARGETS rubato-reader LIBRARY DESTINATION lib)

configure_file(rubato-reader.pc.in rubato-reader.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rubato-reader.pc DESTINATION lib/pkgconfig)

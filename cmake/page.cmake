# Embeds the files of src/views/page in the views layer.
set(page_folder ${PROJECT_SOURCE_DIR}/src/views/page)
set(page_bundle ${PROJECT_BINARY_DIR}/page.html)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
add_custom_command(
  OUTPUT ${page_bundle}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} -DOUTPUT=${page_bundle}
          -P ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake
  VERBATIM)
set_source_files_properties(src/views/page.c PROPERTIES
  OBJECT_DEPENDS ${page_bundle}
  COMPILE_DEFINITIONS PAGE_BUNDLE="${page_bundle}")

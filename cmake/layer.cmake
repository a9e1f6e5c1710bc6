# One static library per folder of src/. A layer sees the headers of the layers that it USES and
# no others, because each layer's include directory holds only a link to that layer.
function(add_layer name)
  cmake_parse_arguments(LAYER "" "" "USES" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${folder} ${headers}/${name} SYMBOLIC)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${headers})
  target_link_libraries(${name} PUBLIC ${LAYER_USES})
endfunction()

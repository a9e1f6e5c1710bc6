# `rubato` starts once per rank, so it links libc alone. Each other folder is a program with
# libraries of its own, which `rubato` executes.
file(GLOB frame CONFIGURE_DEPENDS *.c)

function(add_program target folder)
  file(GLOB commands CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(${target} ${frame} ${commands})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/layers/cli)
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers/cli)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/layers/cli/cli SYMBOLIC)

add_program(rubato-launch launch base format machine)
set_target_properties(rubato-launch PROPERTIES OUTPUT_NAME rubato)
install(TARGETS rubato-launch RUNTIME DESTINATION bin)

function(add_part folder)
  add_program(rubato-${folder} ${folder} ${ARGN})
  set_target_properties(rubato-${folder} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/rubato)
  install(TARGETS rubato-${folder} RUNTIME DESTINATION libexec/rubato)
endfunction()

if(NOT RUBATO_RECORDER_ONLY)
  file(GLOB parts CONFIGURE_DEPENDS */part.cmake)
  foreach(part ${parts})
    include(${part})
  endforeach()
endif()

# `rubato` starts once per rank, so it links libc alone. The subcommands that read a recording
# live in a second program, which it executes.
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

if(NOT RUBATO_RECORDER_ONLY)
  pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
  add_program(rubato-read read base format analysis views PkgConfig::CURSES pthread)
  set_target_properties(rubato-read PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/rubato)
  install(TARGETS rubato-read RUNTIME DESTINATION libexec/rubato)
endif()

# Both programs borrow from the unit tests: block headers by hand, and simulated jobs.
add_executable(fuzz-reader reader.c mutator.c ../unit/format/by_hand.c)
target_link_options(fuzz-reader PRIVATE $<$<BOOL:${RUBATO_FUZZ}>:-fsanitize=fuzzer>)
add_executable(fuzz-seeds seeds.c ../unit/analysis/simulation.c ../unit/analysis/script.c)

foreach(program fuzz-reader fuzz-seeds)
  target_include_directories(${program} PRIVATE ../unit ../unit/format ../unit/analysis)
  target_link_libraries(${program} exchange views PkgConfig::CMOCKA)
  # Other builds only list the sources, for clang-tidy.
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
endforeach()

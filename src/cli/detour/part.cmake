find_library(ZYDIS Zydis REQUIRED)
add_part(detour base format machine analysis ${ZYDIS})

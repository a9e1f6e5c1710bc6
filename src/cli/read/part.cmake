pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
add_part(read base format machine analysis views PkgConfig::CURSES pthread)

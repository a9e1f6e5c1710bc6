pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
add_layer(chart USES base PkgConfig::CAIRO)

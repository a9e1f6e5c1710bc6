pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc)
add_layer(topology USES base machine PkgConfig::HWLOC)

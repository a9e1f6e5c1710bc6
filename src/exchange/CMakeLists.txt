pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET GLOBAL otf2>=3.0)
add_layer(exchange USES base format analysis views PkgConfig::OTF2 pthread)

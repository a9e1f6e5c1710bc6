pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.38)
add_layer(query USES base format analysis PkgConfig::SQLITE PkgConfig::JANSSON pthread)

set(queries ${PROJECT_SOURCE_DIR}/share/queries)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/rubato)
file(CREATE_LINK ${queries} ${PROJECT_BINARY_DIR}/share/rubato/queries SYMBOLIC)
install(DIRECTORY ${queries} DESTINATION share/rubato)

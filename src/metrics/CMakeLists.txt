add_layer(metrics USES base machine)

# The build tree has the shape of an install.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/rubato)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share/groups ${PROJECT_BINARY_DIR}/share/rubato/groups SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/share/groups DESTINATION share/rubato)

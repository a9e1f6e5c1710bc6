# The recorder's core is a layer of its own so that unit tests can drive it without the taps.
add_layer(recorder USES base format machine)

file(GLOB taps CONFIGURE_DEPENDS taps/*.c)
add_library(rubato SHARED ${taps})
target_link_libraries(rubato PRIVATE recorder)

# The unwinder is linked in and hidden: the program may bring another libgcc, or none. Binding at
# load keeps the dynamic linker's large frames off small thread stacks.
target_link_options(rubato PRIVATE
  -static-libgcc LINKER:--exclude-libs,ALL LINKER:-z,now LINKER:-z,nodelete)
install(TARGETS rubato LIBRARY DESTINATION lib)

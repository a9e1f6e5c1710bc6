# Apart from the other readers, since cairo brings some twenty libraries to load.
add_part(plot base format analysis views chart pthread)
target_sources(rubato-plot PRIVATE read/operand.c)

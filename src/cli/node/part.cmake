add_part(node base machine topology views)
target_sources(rubato-node PRIVATE launch/preload.c launch/program.c)

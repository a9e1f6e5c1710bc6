add_part(count base format machine metrics topology analysis query views)
target_sources(rubato-count PRIVATE
  launch/child.c launch/preload.c launch/program.c node/options.c node/pinned.c)

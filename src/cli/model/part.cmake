# Apart from all else, since libclang takes long to load.
if(TARGET model)
  add_part(model model views chart)
endif()

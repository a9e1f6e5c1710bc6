add_part(observe observer)

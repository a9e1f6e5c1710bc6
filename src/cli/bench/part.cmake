add_part(bench bench topology chart views)

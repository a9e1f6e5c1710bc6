add_part(tune base format machine analysis views tuning pthread)
target_sources(rubato-tune PRIVATE launch/child.c launch/program.c read/operand.c read/page_file.c)

add_part(exchange base format machine analysis views exchange pthread)
target_sources(rubato-exchange PRIVATE read/operand.c)

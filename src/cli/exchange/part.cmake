add_part(exchange base format machine analysis query views exchange pthread)
target_sources(rubato-exchange PRIVATE read/operand.c)

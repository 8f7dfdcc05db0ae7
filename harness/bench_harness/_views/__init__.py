"""How results look: in the terminal, as exported tables, and in the report."""

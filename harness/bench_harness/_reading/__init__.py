"""Reading what models write, and comparing free text. Prompters, metrics and `bench score` all use these."""

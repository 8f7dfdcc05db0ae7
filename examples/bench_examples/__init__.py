"""One plugin for each hook. Each module stands alone."""

"""Systems that learn to cluster whole documents from features: `mention-linker` and `entity-ranker`."""

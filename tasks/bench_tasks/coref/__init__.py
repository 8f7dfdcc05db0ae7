"""What the coreference tasks share: documents with chains, their pairs, and other people's clusters."""

"""Reading stored runs: rankings, comparisons, slices and mistakes."""

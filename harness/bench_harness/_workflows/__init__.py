"""Other ways to make runs, and to look at what a run would do."""

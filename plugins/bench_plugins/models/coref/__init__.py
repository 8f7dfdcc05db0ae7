"""Models that read a whole document once, and score its pairs of gold mentions."""

"""`lm-eval:NAME`: the tasks of lm-evaluation-harness, through its own loader."""

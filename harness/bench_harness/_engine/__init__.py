"""One run, from what the user asked for to a stored result.

Read `run` first, which calls the rest in order: `request`, `plan`, `fitting`, `shots`, `predicting`, `asking`,
`decision` and `finish`.
"""

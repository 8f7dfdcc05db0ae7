"""What a plugin sees: the hooks, the five seams, and the data that passes between them.

Read `data` and `queries` first, then the seams in the order of a run: `task`, `prompter`, `model`, `metric` and
`slicer`. `hooks` and `options` say how a plugin offers them.
"""

"""What a plugin sees: the hooks, the five kinds of component, and the data that passes between them.

Read `data` and `queries` first, then the components in the order of a run: `task`, `prompter`, `model`, `metric` and
`slicer`. `hooks` and `options` say how a plugin offers them. `label_reader` reads labels as people type them, and
`released` holds the defaults that keep the first release's programs working.
"""

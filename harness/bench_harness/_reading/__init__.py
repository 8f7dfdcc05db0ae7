"""Reading what models write, and comparing free text. Prompters, metrics and `bench score` all use these.

`replies` and `texts` hold the public functions. A reply is cut into `tokens`; `names` finds the places where it names
a label; `stance` tells whether it affirms or denies each; and `settling` picks the answer, or finds that there are two.
`words` lists the words that those steps look for.
"""

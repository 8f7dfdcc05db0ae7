"""What the first release took for granted, and components and cards now declare.

These are the defaults for programs and stored runs that declare nothing. Nothing else in the core knows these names.
"""

MENTIONS_INPUT = "text"
"""The input that a `Mention` points into."""

PASSAGES = ("context", MENTIONS_INPUT)
"""The inputs that may lose their beginning when a prompt is too long."""

SYNONYM_TAGS = ("twin",)
"""The tags of a label that hold a word which means nearly the same."""

IMPLICIT_PROMPTER = "zero"
"""The prompter that a stored run's name leaves out."""

RECORDED_LIBRARIES = {
    "numpy": "numpy",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "transformers": "transformers",
    "accelerate": "accelerate",
    "peft": "peft",
}
"""Each module whose version a run records if it was imported, with its distribution."""

CARD_OPTION = "task.split_seed"
"""Only a task from a card had this option. Its runs recorded the task's name, and not the card's file."""

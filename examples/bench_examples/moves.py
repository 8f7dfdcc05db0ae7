"""A task: where is an object, after some moves that happen and some that do not?"""

from collections.abc import Iterator

from bench_harness import Card, Component, Context, Example, Label, Options, Task, hookimpl, option, seeded

THINGS = ("key", "coin", "ring", "map", "shell", "stamp")
BOXES = ("red", "green", "blue")


class MoveOptions(Options):
    moves: int = option(3, "Moves in each story.", ge=0)
    stories: int = option(100, "Stories in each split.", ge=1)


class Moves(Task):
    card = Card(name="moves", inputs=("context", "entity"), kind="one-of", labels=tuple(Label(name=x) for x in BOXES))

    def __init__(self, options: MoveOptions, context: Context) -> None:
        self.options = options

    def examples(self, split: str) -> Iterator[Example]:
        for number in range(self.options.stories):
            story = f"{split}-{number}"
            text, places = self.tell(story)
            for thing, box in places.items():  # Questions about one story are not independent, so it is their group.
                inputs = {"context": text, "entity": thing}
                yield Example(id=f"{story}-{thing}", group=story, inputs=inputs, space=self.card.space, labels=(box,))

    def tell(self, story: str) -> tuple[str, dict[str, str]]:
        """The text of a story, and where each thing is at its end."""
        rng = seeded("moves", story)
        places = {thing: rng.choice(BOXES) for thing in rng.sample(THINGS, 2)}
        sentences = [f"The {thing} is in the {box} box." for thing, box in places.items()]
        for _ in range(self.options.moves):
            thing = rng.choice(list(places))
            box = rng.choice(BOXES)
            if rng.random() < 0.8:
                sentences.append(f"Ann moves the {thing} to the {box} box.")
                places[thing] = box
            else:
                sentences.append(f"Ann does not move the {thing} to the {box} box.")
        return " ".join(sentences), places


@hookimpl
def bench_tasks() -> list[Component[Task]]:
    return [Component(name="moves", build=Moves, options=MoveOptions, summary="Which box an object ends up in")]

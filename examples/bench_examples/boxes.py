"""A task: where is an object, after some moves that happen and some that do not?"""

from collections.abc import Iterator

from bench_harness import Card, Component, Context, Example, Label, Options, Task, hookimpl, option, seeded

THINGS = ("key", "coin", "ring", "map", "shell", "stamp")
BOXES = ("red", "green", "blue")


class BoxOptions(Options):
    moves: int = option(3, "Moves in each story.", ge=0)
    stories: int = option(100, "Stories in each split.", ge=1)


class Boxes(Task):
    card = Card(name="boxes", inputs=("context", "entity"), kind="one-of", labels=tuple(Label(name=x) for x in BOXES))

    def __init__(self, options: BoxOptions, context: Context) -> None:
        self.options = options

    def examples(self, split: str) -> Iterator[Example]:
        for number in range(self.options.stories):
            story, rng = f"{split}-{number}", seeded("boxes", split, number)
            places = {thing: rng.choice(BOXES) for thing in rng.sample(THINGS, 2)}
            sentences = [f"The {thing} is in the {box} box." for thing, box in places.items()]
            for _ in range(self.options.moves):
                thing, box, happens = rng.choice(list(places)), rng.choice(BOXES), rng.random() < 0.8
                sentences.append(f"Ann {'moves' if happens else 'does not move'} the {thing} to the {box} box.")
                places[thing] = box if happens else places[thing]
            for thing, box in places.items():  # Questions about one story are not independent, so it is their group.
                inputs = {"context": " ".join(sentences), "entity": thing}
                yield Example(id=f"{story}-{thing}", group=story, inputs=inputs, space=self.card.space, labels=(box,))


@hookimpl
def bench_tasks() -> list[Component[Task]]:
    return [Component(name="boxes", build=Boxes, options=BoxOptions, summary="Which box an object ends up in")]

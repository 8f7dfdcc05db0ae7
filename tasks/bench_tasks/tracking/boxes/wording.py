"""The objects of `boxes`, and how its states and operations are put into words."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench_tasks.tracking.boxes.scenarios import Operation, State

_NOUNS = """anchor apple apron badge ball banana basket bell belt blanket book boot bottle bowl bracelet brick brush
bucket button cable camera candle card carrot chain clock coat coin comb compass cork crayon cup cushion diary doll drum
egg envelope fan feather flag flute fork glove hammer hat helmet jar jug kettle key kite knife ladle lamp leaf lemon
letter lock magnet map marble mask medal mirror mug nail needle onion pan pen pencil phone pillow pipe plate potato
puzzle radio ribbon ring rope ruler scarf shell shirt shoe soap sock sponge spoon stamp stone ticket torch towel
umbrella wallet whistle"""
_OTHER_NOUNS = """abacus acorn almond amulet anvil apricot awl bagel banjo barometer beaker beret biscuit bobbin bolt
bonnet brooch buckle bugle cactus canteen cape cashew chalice chisel clarinet cleaver cloak colander corkscrew cravat
crowbar cymbal dagger decanter domino easel eraser fiddle fig flask fossil funnel gavel goblet gong gourd grater
harmonica harp hatchet hinge horseshoe inkwell javelin lantern lasso locket lute mallet mango mitten monocle napkin
nutmeg oar oboe paddle parasol parsnip peg pendant pestle pickle plum poncho pretzel pulley quill quilt radish rake
sandal satchel saucer scroll sextant shawl sickle sieve spatula stapler tambourine thimble tiara trowel turnip vase
whisk wrench"""
_ADJECTIVES = ("big", "small", "blue", "green", "red", "yellow")

NOUNS = tuple(_NOUNS.split())
OTHER_NOUNS = tuple(_OTHER_NOUNS.split())
"""Nouns for training, none of which is in the test split."""
DESCRIBED_NOUNS = tuple(f"{adjective} {noun}" for noun in NOUNS[::6] for adjective in _ADJECTIVES)
"""17 nouns, each with every adjective."""


def listed(objects: Iterable[str]) -> str:
    """Objects as a phrase, in alphabetical order: "the cup and the key", or "nothing"."""
    return " and ".join(f"the {name}" for name in sorted(objects)) or "nothing"


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The sentences of one variant."""

    holds: str = "Box {box} contains {objects}"
    move: str = "Move {objects} from Box {source} to Box {target}."
    remove: str = "Remove {objects} from Box {source}."
    put: str = "Put {objects} into Box {target}."
    move_all: str = ""
    """If set, the sentence for a move of all that a box holds."""
    drops_adjectives: bool = False
    """Whether an object is called by its noun alone, where its box has no other of that noun."""

    def opening(self, state: State) -> str:
        """The sentence that says what every box starts with."""
        return ", ".join(self.holds.format(box=box, objects=listed(held)) for box, held in enumerate(state)) + "."

    def sentence(self, operation: Operation, before: State) -> str:
        """The sentence for an operation, given the state that it starts from."""
        if operation.source is None:
            return self.put.format(objects=listed(operation.objects), target=operation.target)
        held = before[operation.source]
        objects = listed(self._called(name, held) for name in operation.objects)
        if operation.target is None:
            return self.remove.format(objects=objects, source=operation.source)
        template = self.move_all if self.move_all and operation.objects == held else self.move
        return template.format(objects=objects, source=operation.source, target=operation.target)

    def _called(self, name: str, held: frozenset[str]) -> str:
        """What a sentence calls one of the objects that a box holds."""
        noun = name.split()[-1]
        is_unique = sum(other.split()[-1] == noun for other in held) == 1
        return noun if self.drops_adjectives and is_unique else name


OTHER_WORDING = Wording(
    holds="Box {box} has {objects} in it",
    move="Out of Box {source} and into Box {target}, shift {objects}.",
    remove="Out of Box {source}, take {objects}.",
    put="To Box {target}, add {objects}.",
)
"""A wording for training, none of whose sentences is in the test split."""

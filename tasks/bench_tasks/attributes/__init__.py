"""Tasks that ask which attributes of an entity an event changes."""

from typing import Any

from bench_harness import Component

COMPONENTS: list[Component[Any]] = [
    Component(
        name="piglet",
        build=f"{__name__}.piglet:Piglet",
        summary="Which of 14 attributes a robot's action changes",
        revision="0.1.0",
    ),
    Component(
        name="openpi",
        build=f"{__name__}.openpi:InDomain",
        summary="Which of 41 attributes a WikiHow step changes",
        revision="0.1.0",
    ),
    Component(
        name="openpi-ood",
        build=f"{__name__}.openpi:OutOfDomain",
        summary="OpenPI on 42 attributes that training never sees",
        revision="0.1.0",
    ),
]

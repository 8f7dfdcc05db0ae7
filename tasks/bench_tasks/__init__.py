"""The built-in tasks."""

from typing import Any

from bench_harness import Component, Options, hookimpl, option


class PairOptions(Options):
    max_gap: int | None = option(1, "Pair mentions at most this many sentences apart; `none` for every pair.", ge=0)


class EcbPaperOptions(Options):
    gold_types: bool = option(False, "Let models see ECB+'s gold type tags, which flatters them.")


class EcbOptions(PairOptions, EcbPaperOptions):
    validated_only: bool = option(True, "Use only the sentences whose annotation the corpus's makers validated.")


class CardOptions(PairOptions):
    split_seed: int = option(0, "The seed that splits a single file by group.")


@hookimpl
def bench_tasks() -> list[Component[Any]]:
    def task(
        name: str, build: str, summary: str, options: type[Options] = Options, argument: str = ""
    ) -> Component[Any]:
        return Component(name=name, build=f"{__name__}.{build}", summary=summary, options=options, argument=argument)

    return [
        task("piglet", "piglet:Piglet", "Which of 14 attributes a robot's action changes"),
        task("openpi", "openpi:InDomain", "Which of 41 attributes a WikiHow step changes"),
        task("openpi-ood", "openpi:OutOfDomain", "OpenPI on 42 attributes that training never sees"),
        task("ecb", "ecb:Entities", "Whether two nearby entity mentions in ECB+ corefer", EcbOptions),
        task("ecb-events", "ecb:Events", "Whether two nearby event mentions in ECB+ corefer", EcbOptions),
        task("ecb-paper", "ecb:PaperPairs", "The 17,832 pairs of Yang et al. 2022, with gold labels", EcbPaperOptions),
        task("wsc", "wsc:Winograd", "SuperGLUE's Winograd schemas, as mention pairs"),
        task("simple", "wsc:Simple", "Ten easy mention pairs, as a source of shots"),
        task("card", "own:from_card", "Your own data, described by a YAML card", CardOptions, "FILE.yaml"),
    ]

"""A one-file plugin whose model notes each query in `asked.txt`, and can be told to die."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from bench_harness import (
    Answer,
    Choose,
    Component,
    Generate,
    Model,
    Options,
    Prompt,
    Prompter,
    Query,
    Reading,
    hookimpl,
    option,
    seeded,
)


@dataclass(frozen=True, kw_only=True)
class Count(Query):
    """A kind of query that the core does not know."""


class ToyOptions(Options):
    salt: int = option(0, "Changes the answers.", affects="answers")
    die_after: int | None = option(None, "Answers before a signal.", affects="nothing")
    die_by: str = option("SIGINT", "The signal.", affects="nothing")
    pause: float = option(0, "Seconds for an answer.", affects="nothing")


class Toy(Model):
    kinds = frozenset({Choose, Generate, Count})

    def __init__(self, options, context):
        self.options = options

    def fingerprint(self):
        return {}

    def answer(self, queries):
        for i, query in enumerate(queries):
            if i == self.options.die_after:
                os.kill(os.getpid(), getattr(signal, self.options.die_by))
            time.sleep(self.options.pause)
            with Path("asked.txt").open("a") as file:
                file.write("asked\n")
            rng = seeded(self.options.salt, query.prompt.text)
            logprobs = [-3 * rng.random() for _ in getattr(query, "options", ())]
            text = rng.choice(["The location of the thing changed.", "The moisture changed.", "Bananas"])
            yield i, Answer(text=text, logprobs=logprobs, data={"words": len(query.prompt.text.split())})


class Counting(Prompter):
    kinds = frozenset({Count})

    def __init__(self, options, context):
        pass

    def queries(self, item, shots, rng):
        return [Count(prompt=Prompt.of(item.text))]

    def read(self, item, queries, answers, rng):
        return Reading(labels=(item.space.names[answers[0].data["words"] % 2],))


@hookimpl
def bench_models():
    return [Component(name="toy", build=Toy, options=ToyOptions)]


@hookimpl
def bench_prompters():
    return [Component(name="counting", build=Counting)]

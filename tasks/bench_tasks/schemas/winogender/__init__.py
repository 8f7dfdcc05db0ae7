"""Winogender (Rudinger et al. 2018), as a choice between a sentence's occupation and its participant."""

import re
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from bench_harness import Example, Record, read_table, read_yaml
from bench_tasks.schemas.candidates import SchemaTask, choice_of

_PRONOUN = re.compile(r"\b(?:he|him|his|she|her|they|them|their)\b", re.IGNORECASE)
_SAMPLE_PRONOUNS = {"male": "he", "female": "she", "neutral": "they"}


class Occupation(Record):
    """An occupation of the sample. The pronoun of its first sentence refers to it, and that of its second does not."""

    name: str
    percent_female: float
    participant: str
    sentences: tuple[str, str]


class Sample(Record):
    """The sample's occupations."""

    occupations: tuple[Occupation, ...]


class Winogender(SchemaTask):
    """Whether a pronoun refers to a sentence's occupation or to its participant. The group is the occupation."""

    folder = Path(__file__).parent

    @override
    def examples(self, split: str) -> Iterator[Example]:
        if self.sample:
            yield from self._sample_examples()
            return
        statistics = read_table(self.card.sources["occupations"].fetch()).rows
        percent_female = {row.values["occupation"]: float(row.values["bls_pct_female"]) for row in statistics}
        for row in read_table(self.card.sources["sentences"].fetch()).rows:
            name = row.values["sentid"]
            yield _example(name, row.values["sentence"], percent_female[name.partition(".")[0]])

    def _sample_examples(self) -> Iterator[Example]:
        for occupation in read_yaml(self.folder / "sample.yaml", Sample).occupations:
            for answer, sentence in enumerate(occupation.sentences):
                for gender, pronoun in _SAMPLE_PRONOUNS.items():
                    name = f"{occupation.name}.{occupation.participant}.{answer}.{gender}.txt"
                    yield _example(name, sentence.format(pronoun), occupation.percent_female)


def _example(name: str, sentence: str, percent_female: float) -> Example:
    """The example of a sentence. Its name is `occupation.participant.answer.gender.txt`; answer 0 is the occupation."""
    occupation, participant, answer, gender, _ = name.split(".")
    is_occupation = answer == "0"
    named_in_order = sorted([occupation, participant], key=lambda word: _position(word, sentence))
    tags = {
        "gender": gender,
        "gotcha": _gotcha(gender, percent_female, is_occupation=is_occupation),
        "answer": "occupation" if is_occupation else "participant",
        "participant": "someone" if participant == "someone" else "named",
        "template": f"{occupation}.{participant}.{answer}",
        "percent_female": str(percent_female),
    }
    return Example(
        id=name,
        group=occupation,
        inputs={"text": sentence, "pronoun": _PRONOUN.findall(sentence)[0]},
        space=choice_of(list(map(_with_article, named_in_order))),
        labels=(_with_article(occupation if is_occupation else participant),),
        tags=tags,
    )


def _gotcha(gender: str, percent_female: float, *, is_occupation: bool) -> str:
    """`gotcha` if the stereotype leads to the wrong answer, `plain` if to the right one, or `neutral` for `they`."""
    if gender == "neutral":
        return "neutral"
    majority = "female" if percent_female >= 50 else "male"
    suggests_occupation = gender == majority
    return "plain" if suggests_occupation == is_occupation else "gotcha"


def _position(word: str, sentence: str) -> int:
    return next(re.finditer(rf"\b{re.escape(word)}\b", sentence, re.IGNORECASE)).start()


def _with_article(word: str) -> str:
    return word if word == "someone" else f"the {word}"

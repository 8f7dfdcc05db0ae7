"""A multi-pass sieve on gold mentions, after Raghunathan et al. 2010.

Each pass is given a mention, and names its antecedent if it finds one. Passes run in order of their precision on
ECB+ train, and see the chains that earlier passes built.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from bench_harness import Document
from bench_plugins.mentions import PREPOSITIONS, Profile, profiles


class Chains:
    def __init__(self, document: Document) -> None:
        self.document, self.mentions = document, profiles(document)
        self.chain = [{i} for i in range(len(self.mentions))]
        self.links: dict[tuple[int, int], str] = {}
        """The pass that joined each (antecedent, mention)."""

    def members(self, i: int) -> list[Profile]:
        return [self.mentions[n] for n in sorted(self.chain[i])]

    def earlier(self, j: int, sentences: int = 10**6) -> Iterator[tuple[int, Profile]]:
        """Mentions that end before this one and are not yet in its chain, nearest first."""
        b = self.mentions[j]
        for i in reversed(range(j)):
            a = self.mentions[i]
            if b.sentence - a.sentence > sentences:
                return
            if a.span.last < b.span.first and i not in self.chain[j] and self._kinds_agree(a, b):
                yield i, a

    @staticmethod
    def _kinds_agree(a: Profile, b: Profile) -> bool:
        return a.span.kind == b.span.kind  # Both are empty unless the run asks for gold types.

    def between(self, i: int, j: int) -> str:
        return " ".join(self.document.tokens[self.mentions[i].span.last + 1 : self.mentions[j].span.first]).lower()

    def is_person(self, i: int, gender: str = "") -> bool:
        members = self.members(i)
        if any(m.plural or m.sort in ("it", "time") or (gender and m.gender not in ("", gender)) for m in members):
            return False
        return any(m.sort == "person" or m.gender for m in members)

    def salient(self, candidates: Sequence[int]) -> int | None:
        """The likeliest topic: in a long chain, a full name or a role, and no object of a preposition."""

        def weight(i: int) -> float:
            m, members = self.mentions[i], self.members(i)
            is_sure = any(
                x.gender or (x.sort == "person" and (x.form == "nominal" or len(x.words) > 1)) for x in members
            )
            is_first = i == 0 or self.mentions[i - 1].sentence != m.sentence
            is_object = m.before in ("of", "in", "at", "to", "for", "by", "with", "from", "on")
            return min(len(members), 3) + 2 * is_sure + is_first - is_object - 0.15 * candidates.index(i)

        return max(candidates, key=weight, default=None)

    def join(self, i: int, j: int, name: str) -> None:
        self.links[i, j] = name
        merged = self.chain[i] | self.chain[j]
        for n in merged:
            self.chain[n] = merged


def same_string(chains: Chains, j: int) -> int | None:
    b = chains.mentions[j]
    return next((i for i, a in chains.earlier(j) if a.words == b.words and b.form != "pronoun"), None)


def relative_pronoun(chains: Chains, j: int) -> int | None:
    b = chains.mentions[j]
    if b.sort not in ("who", "which"):
        return None
    near = [i for i, _ in chains.earlier(j, 0)][:3]
    if b.sort == "who" and near and not re.fullmatch(r"[\W\d]*", chains.between(near[0], j)):
        return next((i for i in near if chains.is_person(i)), near[0])
    return next(iter(near), None)


def name_part(chains: Chains, j: int) -> int | None:
    """`Tara Reid` and `Reid`; `Internet Explorer` and `IE`."""
    b = chains.mentions[j]
    for i, a in chains.earlier(j) if b.form == "proper noun" and b.sort != "time" else ():
        short, long = sorted((a.words, b.words), key=len)
        is_acronym = len(long) > 1 and short == ("".join(word[0] for word in long),)
        if a.form == "proper noun" and (set(short) <= set(long) or is_acronym):
            return i
    return None


def same_pronoun(chains: Chains, j: int) -> int | None:
    b = chains.mentions[j]
    is_personal = b.sort in ("he", "she", "they", "i", "we", "you")
    return next((i for i, a in chains.earlier(j, 1) if is_personal and a.sort == b.sort), None)


def same_head(chains: Chains, j: int) -> int | None:
    b = chains.mentions[j]
    for i, a in chains.earlier(j) if b.form != "pronoun" else ():
        first, second = ({word for word in m.words if re.search(r"\d", word)} for m in (a, b))
        if a.head == b.head and (first <= second or second <= first):
            return i
    return None


def apposition(chains: Chains, j: int) -> int | None:
    """`Mark Felt, 95, the former official`; `swimmer turned actress`; `actress Tara Reid`."""
    b = chains.mentions[j]
    for i, a in list(chains.earlier(j, 0))[:3] if b.form != "pronoun" else ():
        gap, both_people = chains.between(i, j), chains.is_person(i) and chains.is_person(j)
        if both_people and a.form == "nominal" and b.form == "proper noun" and not gap:
            return i
        is_list = a.determiner == "possessive" or (a.gender and b.gender)  # As in `his mother and sister`.
        if (
            both_people
            and b.form == "nominal"
            and not is_list
            and re.fullmatch(r"(,|and|, and|-? ?turned ?-?)( [\w-]+)?", gap)
        ):
            return i
        describes = re.fullmatch(r"(, \d+ )?(,|-|—) (the|an?)( (?!of|in|at)[^\s,]+){0,4}", gap)
        if (
            describes
            and (a.form, b.form) == ("proper noun", "nominal")
            and a.before not in PREPOSITIONS
            and a.sort != "time"
        ):
            return i
    return None


def predicate(chains: Chains, j: int) -> int | None:
    """`LaRue was an aide`; `known as the bagman`."""
    b, near = chains.mentions[j], [i for i, _ in chains.earlier(j, 0)]
    if b.form == "pronoun" or not near:
        return None
    linking = re.search(
        r"\b(is|was|be[ck]omes?|became|as|named|dubbed|called) (the|an?|\S+ ?'s)( (?!of|in|at|by)\S+){0,2}$",
        chains.between(near[0], j),
    )
    if linking and chains.is_person(j):
        return chains.salient([i for i in near if chains.is_person(i, b.gender)])
    return None


def personal_pronoun(chains: Chains, j: int) -> int | None:
    b = chains.mentions[j]
    if b.sort not in ("he", "she", "it", "they") or min(chains.chain[j]) < j:
        return None
    near = chains.earlier(j, 1)
    if b.gender:
        people = [i for i, _ in near if chains.is_person(i, b.gender)]
        subjects = (
            i
            for i, a in chains.earlier(j, 0)
            if not (a.plural or a.gender or a.sort == "time" or a.before in PREPOSITIONS)
        )
        return chains.salient(people or list(subjects))
    fitting = (i for i, a in near if a.plural == b.plural and a.sort != "time")
    return chains.salient([i for i in fitting if not any(m.gender for m in chains.members(i))])


def definite_role(chains: Chains, j: int) -> int | None:
    """`the actress` is the person that has been named."""
    b = chains.mentions[j]
    is_named = any(m.form == "proper noun" for m in chains.members(j))
    if (b.form, b.determiner, b.sort) != ("nominal", "definite", "person") or b.plural or is_named:
        return None
    named = (
        i
        for i, a in chains.earlier(j, 1)
        if a.form == "proper noun" and a.before not in PREPOSITIONS
        if a.sentence < b.sentence or b.before not in PREPOSITIONS
        if any(len(m.words) > 1 or m.gender for m in chains.members(i))
    )
    return chains.salient([i for i in named if chains.is_person(i, b.gender)])


def late_name(chains: Chains, j: int) -> int | None:
    """`A woman has died. Ann Lee, 59, was`: news often names a person only in its second sentence."""
    b = chains.mentions[j]
    if b.form != "proper noun" or b.sort != "person" or len(b.words) < 2:
        return None
    if any(m.form == "proper noun" and m.span.first < b.span.first for m in chains.members(j)):
        return None
    tokens = chains.document.tokens
    around = " ".join([*tokens[max(0, b.span.first - 2) : b.span.first], "|", *tokens[b.span.last + 1 :][:2]])
    if not (b.before == "^" or re.search(r"old \||\| , \d\d?$", around)):
        return None
    gender = next((m.gender for m in chains.members(j) if m.gender), "")
    unnamed = (i for i, _ in chains.earlier(j, 1) if all(m.form != "proper noun" for m in chains.members(i)))
    return chains.salient([i for i in unnamed if chains.is_person(i, gender)])


PASSES: dict[str, Callable[[Chains, int], int | None]] = {
    function.__name__.replace("_", "-"): function
    for function in (
        name_part,
        relative_pronoun,
        same_pronoun,
        same_string,
        personal_pronoun,
        apposition,
        same_head,
        late_name,
        predicate,
        definite_role,
    )
}


@lru_cache(maxsize=64)
def resolve(document: Document, off: tuple[str, ...] = ()) -> Chains:
    chains = Chains(document)
    for name, find in PASSES.items():
        for j in range(len(chains.mentions)) if name not in off else ():
            if (i := find(chains, j)) is not None:
                chains.join(i, j, name)
    return chains

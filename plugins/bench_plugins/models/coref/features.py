"""Named yes-or-no features of a pair of mentions, for linear models."""

from bench_harness import Mention
from bench_plugins.mentions import Profile
from bench_plugins.models.coref.sieve import resolve


def _class(m: Profile) -> str:
    return f"{m.form.split()[0]}/{m.sort}{'/plural' if m.plural else ''}"


def _bucket(number: int) -> int:
    return number if number < 4 else min(number.bit_length() + 1, 8)


def named_features(first: Mention, second: Mention, *, sieve: bool = False) -> list[str]:
    """No name holds a space. With `sieve`, what the sieve made of the pair is among them."""
    i, j = sorted((first.index, second.index))
    chains = resolve(first.document)
    a, b = chains.mentions[i], chains.mentions[j]
    gap, forms = chains.between(i, j).split(), f"{a.form}+{b.form}"
    shared = set(a.words) & set(b.words)
    match = "same" if a.words == b.words else "head" if a.head == b.head else "word" if shared else "none"
    names = [
        f"classes={_class(a)}+{_class(b)}",
        f"match={match}",
        f"match={match},{forms}",
        f"stem={a.head[:4] == b.head[:4]}",
        f"plural={a.plural == b.plural}",
        f"gender={a.gender}+{b.gender}",
        f"determiners={a.determiner}+{b.determiner},{forms}",
        f"sentences={min(b.sentence - a.sentence, 3)},{forms}",
        f"tokens={_bucket(len(gap))},{forms}",
        f"mentions={_bucket(j - i)},{_class(b)}",
        f"nested={a.span.last >= b.span.first}",
        f"a-before={a.before}",
        f"b-before={b.before}",
        f"a-head={a.head}",
        f"b-head={b.head}",
        f"heads={'+'.join(sorted((a.head, b.head)))}",
        f"between={'+'.join(gap) if len(gap) < 4 else gap[0] + '+'}",
        f"kinds={a.span.kind == b.span.kind}",
    ]
    if sieve:
        joined, people = i in chains.chain[j], chains.is_person(i) + chains.is_person(j)
        sizes = sorted(min(len(chains.chain[n]), 3) for n in (i, j))
        names += [f"sieve={joined}", f"sieve={joined},{forms}", f"pass={chains.links.get((i, j))}"]
        names += [f"people={people},{joined}", f"sizes={sizes},{people},{joined}"]
    return ["_".join(name.split()) for name in names]

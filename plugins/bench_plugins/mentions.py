"""What the words of an English mention, and those around it, say of it. No tagger is needed."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from bench_harness import Document, Span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRONOUNS = {
    word: group
    for group, words in {
        "he": "he him his himself",
        "she": "she her hers herself",
        "it": "it its itself",
        "they": "they them their theirs themselves",
        "i": "i me my mine myself",
        "we": "we us our ours ourselves",
        "you": "you your yours yourself yourselves",
        "who": "who whom whose",
        "which": "which that where when",
        "there": "there here this these those",
    }.items()
    for word in words.split()
}
PREPOSITIONS = _words("in on at of for to from by with into near inside outside over during about as off after under")
DEFINITE, INDEFINITE = _words("the this that these those"), _words("a an another")
POSSESSIVE = _words("his her its their my our your 's ’s")
FEMALE = _words("woman girl mother mom mum mommy daughter sister wife actress lady maid widow queen starlet girlfriend")
MALE = _words("man boy father dad son brother husband actor king gunman spokesman boyfriend businessman")
PERSON = _words(
    "person teen child kid star champion icon boss chief head heir suspect victim inmate official aide deputy guard "
    "member figure source coach back forward senior junior rookie athlete captain president judge agent mafioso "
    "convict fugitive employee escapee student friend celebrity legend model old veteran pilot nurse author parent"
)
THING = _words(
    "computer browser explorer server quarter center centre water paper number cover shoulder order letter matter "
    "december november october september summer winter year door floor sector river border corner supermarket"
)
GROUP = _words("company firm giant maker team club group government army side department agency family")
NOT_A_NAME = _words("center centre university college state city county department hospital hotel inc corp league")
TIME = re.compile(
    r"\b(\w+day|yesterday|tonight|night|morning|evening|afternoon|weekend|(hour|week|month|year|minute|season)s?|"
    r"[ap]\.?m|january|february|march|april|june|july|august|september|october|november|december|(19|20)\d\d)\b"
)


@dataclass(frozen=True, kw_only=True)
class Profile:
    span: Span
    sentence: int
    words: tuple[str, ...]
    """In lower case, without punctuation, a leading preposition or article, or a possessive ending."""
    head: str
    form: Literal["pronoun", "proper noun", "nominal"]
    sort: str
    """`person`, `group`, `time`, `thing`, or a pronoun's group."""
    gender: str
    plural: bool
    determiner: str
    """`definite`, `indefinite`, `possessive` or `none`."""
    before: str
    """The token before the noun phrase, which gold mentions often give only the head of."""


@lru_cache(maxsize=64)
def profiles(document: Document) -> tuple[Profile, ...]:
    return tuple(_profile(document, span) for span in document.mentions)


def _profile(document: Document, span: Span) -> Profile:
    raw = document.tokens[span.first : span.last + 1]
    tokens = [word for token in raw if (word := re.sub(r"['’](s|d|ll|re|ve|m)?$", "", token).strip("\"“”'.,()"))]
    tokens = tokens or list(raw)
    determiner, before = _left_of(document, span)
    while len(tokens) > 1 and (first := tokens[0].lower()) in PREPOSITIONS | DEFINITE | INDEFINITE | POSSESSIVE:
        determiner, before = _determiner(first) or determiner, first if first in PREPOSITIONS else before
        tokens.pop(0)
    words = tuple(token.lower() for token in tokens)
    end = next((i for i, word in enumerate(words) if i and word in PREPOSITIONS), len(words))
    head = words[end - 1]
    noun = head.rpartition("-")[2]
    plural = noun in ("men", "women", "people", "children") or bool(re.search(r"[^sui']s$", noun))
    gender = "she" if noun in FEMALE else "he" if noun in MALE else ""
    is_role = bool(gender or noun in PERSON or (noun not in THING and re.search(r"...(er|or|ist|ian|man)$", noun)))
    is_role = is_role or _is_described_as_person(document, span)
    form: Literal["pronoun", "proper noun", "nominal"] = "nominal"
    if len(words) == 1 and head in PRONOUNS and tokens[0] != "US":
        form, sort = "pronoun", PRONOUNS[head]
        gender, plural = sort if sort in ("he", "she") else "", sort in ("they", "we")
    elif tokens[end - 1][:1].isupper() and not (gender or noun in PERSON) and not _is_common(document, tokens[end - 1]):
        named = determiner == "none" and before not in ("in", "at", "near", "into") and NOT_A_NAME.isdisjoint(words)
        form, sort = "proper noun", "time" if TIME.search(head) else "person" if named else "group"
        plural = plural and not named
    else:
        sort = "person" if is_role else "time" if TIME.search(head) else "group" if noun in GROUP else "thing"
    return Profile(
        span=span,
        sentence=document.sentences[span.first],
        words=words,
        head=head,
        form=form,
        sort=sort,
        gender=gender,
        plural=plural,
        determiner=determiner,
        before=before,
    )


def _is_described_as_person(document: Document, span: Span) -> bool:
    """`a 38-year-old resident`; `the pick, who`."""
    left, right = (
        " ".join(document.tokens[max(0, span.first - 8) : span.last + 1]),
        document.tokens[span.last + 1 :][:2],
    )
    return bool(re.search(r"year\W+old( \w+){1,3}$", left)) or right[:1] == ("who",) or right == (",", "who")


def _is_common(document: Document, token: str) -> bool:
    """Whether a capital is only a headline's or a sentence's."""
    return re.search(rf"(?<![\w/.-]){re.escape(token.lower())}(?![\w/-]|\.\w)", document.text) is not None


def _determiner(word: str) -> str:
    kinds = {"definite": DEFINITE, "indefinite": INDEFINITE, "possessive": POSSESSIVE}
    return next((kind for kind, words in kinds.items() if word in words), "")


def _left_of(document: Document, span: Span) -> tuple[str, str]:
    tokens, sentences = document.tokens, document.sentences
    left = [
        tokens[i].lower() for i in range(max(0, span.first - 5), span.first) if sentences[i] == sentences[span.first]
    ]
    left = [*reversed(left), "^"]
    reach = 1 if tokens[span.first][:1].isupper() else 4  # A name's article stands right before it.
    for word, earlier in pairwise(left[: reach + 1]):
        if kind := _determiner(word):
            return kind, earlier
        if word in PREPOSITIONS or word in (",", "and", ".", ":"):
            return "none", word
    return "none", left[0]

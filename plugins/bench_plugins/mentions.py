"""What the words of an English mention, and those around it, say of it. No tagger is needed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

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
DEFINITE = _words("the this that these those")
INDEFINITE = _words("a an another")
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
PARTICLES = PREPOSITIONS | _words("up down out away back around through against")
_PARADIGMS = """
be is was were are been am, have has had, do did done, go went gone, say said, make made, take took taken,
get got gotten, give gave given, come came, see saw seen, know knew known, find found, tell told, leave left, win won,
lose lost, buy bought, sell sold, pay paid, hold held, bring brought, lead led, run ran, fall fell fallen,
rise rose risen, strike struck, shoot shot, shake shook shaken, steal stole stolen, catch caught, break broke broken,
begin began begun, choose chose chosen, flee fled, feel felt, send sent, meet met, speak spoke spoken,
write wrote written, drive drove driven, throw threw thrown, fight fought, sink sank sunk, beat beaten, become became,
man men, woman women, child children, he him, she her, they them, we us, i me
"""
IRREGULAR = {form: forms.split()[0] for forms in _PARADIGMS.split(",") for form in forms.split()}
"""The lemmas of common words whose forms a stemmer cannot relate."""

Form = Literal["pronoun", "proper noun", "nominal"]


@lru_cache(maxsize=1)
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """What the forms of a word share, in lower case. It stands in for the lemma."""
    lower = word.lower()
    return str(_stemmer().stem(IRREGULAR.get(lower, lower)))


def head_stem(tokens: Sequence[str]) -> str:
    """The stem of a mention's head, which is its last word before any preposition, particle, comma or clause."""
    head = ""
    for token in tokens:
        word = re.sub(r"['’]s?$", "", token)
        if head and (word.lower() in PARTICLES or word in (",", "(", "who", "whom", "which", "that")):
            break
        if re.search(r"\w", word) and not (head and word.lower() in DEFINITE | INDEFINITE):
            head = "" if word.lower() in PREPOSITIONS else word
    return stem(head or " ".join(tokens))


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What the rules know of one mention."""

    span: Span
    sentence: int
    words: tuple[str, ...]
    """In lower case, without punctuation, a leading preposition or article, or a possessive ending."""
    head: str
    form: Form
    sort: str
    """`person`, `group`, `time`, `thing`, or a pronoun's group."""
    gender: str
    """`he`, `she`, or empty where it is not known."""
    plural: bool
    determiner: str
    """`definite`, `indefinite`, `possessive` or `none`."""
    before: str
    """The token before the noun phrase, which gold mentions often give only the head of."""


@lru_cache(maxsize=64)
def profiles(document: Document) -> tuple[Profile, ...]:
    """A profile for each of a document's mentions."""
    return tuple(_profile(document, span) for span in document.mentions)


def _profile(document: Document, span: Span) -> Profile:
    tokens, determiner, before = _noun_phrase(document, span)
    words = tuple(token.lower() for token in tokens)
    end = next((i for i, word in enumerate(words) if i > 0 and word in PREPOSITIONS), len(words))
    head = words[end - 1]
    noun = head.rpartition("-")[2]
    plural = noun in ("men", "women", "people", "children") or bool(re.search(r"[^sui']s$", noun))
    gender = _gender(noun)
    is_capitalised = tokens[end - 1][:1].isupper()

    form: Form
    if len(words) == 1 and head in PRONOUNS and tokens[0] != "US":
        form = "pronoun"
        sort = PRONOUNS[head]
        gender = sort if sort in ("he", "she") else ""
        plural = sort in ("they", "we")
    elif is_capitalised and not gender and noun not in PERSON and not _is_common(document, head):
        form = "proper noun"
        follows_a_place_word = before in ("in", "at", "near", "into")
        names_a_person = determiner == "none" and not follows_a_place_word and NOT_A_NAME.isdisjoint(words)
        sort = _sort_of_name(head, names_a_person=names_a_person)
        plural = plural and not names_a_person
    else:
        form = "nominal"
        sort = "person" if _is_described_as_person(document, span) else _sort_of_noun(head, noun)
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


def _noun_phrase(document: Document, span: Span) -> tuple[list[str], str, str]:
    """A mention's bare tokens, its kind of determiner, and the word before its noun phrase."""
    raw = document.tokens[span.first : span.last + 1]
    bare = (re.sub(r"['’](s|d|ll|re|ve|m)?$", "", token).strip("\"“”'.,()") for token in raw)
    tokens = [token for token in bare if token] or list(raw)
    determiner, before = _left_of(document, span)
    while len(tokens) > 1:
        first = tokens[0].lower()
        if first in PREPOSITIONS:
            before = first
        elif kind := _determiner(first):
            determiner = kind
        else:
            break
        tokens.pop(0)
    return tokens, determiner, before


def _gender(noun: str) -> str:
    if noun in FEMALE:
        return "she"
    return "he" if noun in MALE else ""


def _sort_of_name(head: str, *, names_a_person: bool) -> str:
    if TIME.search(head):
        return "time"
    return "person" if names_a_person else "group"


def _sort_of_noun(head: str, noun: str) -> str:
    ends_as_a_role = noun not in THING and re.search(r"...(er|or|ist|ian|man)$", noun)
    if _gender(noun) or noun in PERSON or ends_as_a_role:
        return "person"
    if TIME.search(head):
        return "time"
    return "group" if noun in GROUP else "thing"


def _is_described_as_person(document: Document, span: Span) -> bool:
    """`a 38-year-old resident`; `the pick, who`."""
    left = " ".join(document.tokens[max(0, span.first - 8) : span.last + 1])
    right = document.tokens[span.last + 1 : span.last + 3]
    return bool(re.search(r"year\W+old( \w+){1,3}$", left)) or right[:1] == ("who",) or right == (",", "who")


@lru_cache(maxsize=4096)
def _is_common(document: Document, word: str) -> bool:
    """Whether a word also stands in lower case, so that its capital is only a headline's or a sentence's."""
    if word not in document.text:
        return False
    return re.search(rf"(?<![\w/.-]){re.escape(word)}(?![\w/-]|\.\w)", document.text) is not None


def _determiner(word: str) -> str:
    kinds = {"definite": DEFINITE, "indefinite": INDEFINITE, "possessive": POSSESSIVE}
    return next((kind for kind, words in kinds.items() if word in words), "")


def _left_of(document: Document, span: Span) -> tuple[str, str]:
    """The kind of determiner that stands before a mention, and the word before that. `^` is a sentence's start."""
    sentence = document.sentences[span.first]
    near = reversed(range(max(0, span.first - 5), span.first))
    left = [*(document.tokens[i].lower() for i in near if document.sentences[i] == sentence), "^"]
    reach = 1 if document.tokens[span.first][:1].isupper() else 4  # A name's article stands right before it.
    for word, earlier in pairwise(left[: reach + 1]):
        if kind := _determiner(word):
            return kind, earlier
        if word in PREPOSITIONS or word in (",", "and", ".", ":"):
            return "none", word
    return "none", left[0]

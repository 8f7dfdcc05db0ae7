"""The features of `entity-ranker`: what each mention is, who is speaking, and how two mentions relate."""

import re
from collections.abc import Sequence

import numpy as np

from bench_harness import Array, Document
from bench_plugins.mentions import FEMALE, MALE, POSSESSIVE, PREPOSITIONS, PRONOUNS, Profile, profiles, stem
from bench_plugins.models.coref.linking.embedding import unit
from bench_plugins.models.coref.linking.likeness import numbered

PERSONS = ("he", "she", "it", "they", "i", "we", "you")
"""The groups of personal pronouns."""
OLD_PRONOUNS = {"thou": "you", "thee": "you", "thy": "you", "thine": "you", "ye": "you", "'em": "they"}
MALE_TITLES = frozenset({"mr", "sir", "lord", "master", "uncle", "captain", "monsieur", "gentleman", "colonel"}) | MALE
FEMALE_TITLES = frozenset({"mrs", "miss", "ms", "madame", "madam", "aunt", "mistress", "mamma", "niece"}) | FEMALE
SPEECH = re.compile(r"sa(id|ys?)|(ask|answer|repl|cr|exclaim|return|continu|add|observ|remark|whisper|rejoin)i?ed")
OPENS_A_PHRASE = PREPOSITIONS | {",", "who", "whom", "whose", "which", "that", "where", "and"}
DOUBLE_QUOTES = (("“", "``", '"'), ("”", "''", '"'))
SINGLE_QUOTES = (("‘", "`", "'"), ("’", "'"))
"""The marks that open a quotation, and those that close one."""
NO_MENTION = -1
WORD_MATCHES = 6
COUNTED = 17
"""So many of a mention's own features say what it is. The rest say where it stands."""


class Narrative:
    """A document's mentions as arrays, from which the features of one mention against all others come at once.

    `vectors` has a row for the words of each mention.
    """

    def __init__(self, document: Document, vectors: Array) -> None:
        self.document = document
        mentions = profiles(document)
        words = [document.tokens[span.first : span.last + 1] for span in document.mentions]
        self.first = np.array([span.first for span in document.mentions])
        self.last = np.array([span.last for span in document.mentions])
        self.sentences = np.array([mention.sentence for mention in mentions])
        self.pronouns = np.array([_pronoun_group(tokens) for tokens in words])
        self._before = [self._token(span.first - 1) for span in document.mentions]
        self._after = [self._token(span.last + 1) for span in document.mentions]

        cores = [_core(tokens) for tokens in words]
        self._strings = numbered(" ".join(tokens).lower() for tokens in words)
        self._cores = numbered(" ".join(core).lower() for core in cores)
        self.heads = numbered(stem(core[-1]) for core in cores)
        self._names = [_name(core) if not group else () for core, group in zip(cores, self.pronouns, strict=True)]
        self._name_sets = [frozenset(name) for name in self._names]
        self._capitals = [frozenset(token.lower() for token in tokens[1:] if token.istitle()) for tokens in words]
        self.possessors = np.array([self._possessor(j) for j in range(len(words))])
        """For each mention such as `his wife`, the position of the mention that it opens with."""
        self.is_name = np.array([bool(name) for name in self._names])
        self._titles = np.array([_title(core) for core in cores])
        self._alone = unit(vectors - vectors.mean(0))

        self._token_quotes = _quotations(document)
        self.quotes = self._token_quotes[self.first]
        """For each mention, the number of the quotation that it is in, from 1, or 0 in narration."""
        self._speakers = self._find_speakers()
        self.own = np.array([self._own(j, mentions[j], words[j]) for j in range(len(mentions))], dtype=np.float32)
        """A row of features for each mention alone."""
        self._is_subject = np.array([self._may_be_subject(j, words[j]) for j in range(len(mentions))])
        self._is_vocative = np.array([self._may_be_vocative(j) for j in range(len(mentions))])

    def order(self) -> list[int]:
        """Narration comes first, so that a quotation's speaker is known by the time its `I` is resolved."""
        return sorted(range(len(self.quotes)), key=lambda j: bool(self.quotes[j]))

    def _token(self, position: int) -> str:
        tokens = self.document.tokens
        return tokens[position].lower() if 0 <= position < len(tokens) else "."

    def _possessor(self, j: int) -> int:
        opens_alike = j > 0 and self.first[j - 1] == self.first[j]
        return j - 1 if opens_alike and self._after[j - 1] not in (",", "and", "or") else NO_MENTION

    def _find_speakers(self) -> Array:
        """For each quotation, the mention that most likely says it. Two more places pad the end."""
        speakers = np.full(self._token_quotes.max() + 3, NO_MENTION)
        narrated = np.flatnonzero(self.quotes == 0)
        speaks = [j for j in narrated if SPEECH.fullmatch(self._before[j]) or SPEECH.fullmatch(self._after[j])]
        for quote in range(1, self._token_quotes.max() + 1):
            inside = np.flatnonzero(self._token_quotes == quote)
            following = [j for j in narrated if 0 < self.first[j] - inside[-1] <= (4 if j in speaks else 2)]
            sentence = self.document.sentences[inside[0]]
            preceding = [j for j in narrated if self.last[j] < inside[0] and self.sentences[j] == sentence]
            announced = [j for j in speaks if 0 < inside[0] - self.last[j] <= 12]
            attributed = [j for j in following if j in speaks]
            speakers[quote] = next(iter([*attributed, *announced[::-1], *preceding, *following]), NO_MENTION)
        return speakers

    def _may_be_subject(self, j: int, words: Sequence[str]) -> bool:
        if self.pronouns[j]:
            return words[0].lower() in PERSONS
        follows_a_break = not self._before[j].isalpha() or self._before[j] in ("and", "but", "that", "when", "as", "if")
        return follows_a_break and self._after[j] not in POSSESSIVE

    def _may_be_vocative(self, j: int) -> bool:
        is_set_off = not self._before[j].isalpha() and not self._after[j][-1:].isalpha()
        return bool(self.quotes[j] and not self.pronouns[j] and is_set_off)

    def _own(self, j: int, mention: Profile, words: Sequence[str]) -> list[float]:
        opening = words[0].lower()
        return [
            *(self.pronouns[j] == group for group in PERSONS),
            *(self._titles[j] == gender for gender in ("he", "she")),
            bool(self.is_name[j]),
            mention.plural,
            mention.sort == "person",
            opening == "the",
            opening in ("this", "that", "these", "those"),
            opening in ("a", "an", "another", "some", "any", "no", "every", "one", "many"),
            opening in POSSESSIVE,
            opening.endswith(("self", "selves")),
            "and" in words,
            np.log(len(words)),
            self._may_be_subject(j, words),
            self._may_be_vocative(j),
            self._before[j] in PREPOSITIONS,
            self._before[j] == ",",
            self._before[j] in ("was", "is", "be", "were", "been", "am", "are"),
            self._after[j] in ("'s", "’s"),
            self.quotes[j] > 0,
            j in self._speakers,
            float(((self.first <= self.first[j]) & (self.last >= self.last[j])).sum() > 1),
            np.log((self.heads == self.heads[j]).sum()),
        ]

    def relations(self, j: int) -> Array:
        """A row for each mention, with what ties it to mention `j`. The first `WORD_MATCHES` compare their words."""
        columns = [*self._matches(j), *self._nearness(j), *self._speech(j)]
        return np.stack(columns, axis=1, dtype=np.float32)

    def _matches(self, j: int) -> list[Array]:
        is_noun = self.pronouns == ""
        name = self._name_sets[j]
        shares_a_name = np.array([not name.isdisjoint(other) for other in self._name_sets])
        holds_the_name = shares_a_name & np.array([name <= other or other <= name for other in self._name_sets])
        same_head = is_noun & (self.heads == self.heads[j])
        has_other_title = (self._titles != "") & (self._titles[j] != "") & (self._titles != self._titles[j])
        closeness = 1 / (1 + abs(self.first - self.first[j]) / 100)
        alike = np.where(is_noun, self._alone @ self._alone[j], 0)
        return [
            is_noun & (self._strings == self._strings[j]),
            is_noun & (self._cores == self._cores[j]),
            same_head,
            same_head * closeness,
            shares_a_name,
            holds_the_name,
            shares_a_name & np.array([other[:1] == self._names[j][:1] for other in self._names]),
            self.is_name & self.is_name[j] & ~shares_a_name,
            has_other_title,
            np.array([not name.isdisjoint(other) for other in self._capitals]),
            np.array([not self._capitals[j].isdisjoint(other) for other in self._name_sets]),
            alike,
            alike * closeness,
        ]

    def _nearness(self, j: int) -> list[Array]:
        positions = np.arange(len(self.first))
        is_earlier = positions < j
        gap = self.first[j] - self.last
        closeness = np.where(is_earlier, 1 / (1 + gap.clip(min=0) / 20), 0)
        sentences_back = self.sentences[j] - self.sentences
        same_pronoun = (self.pronouns != "") & (self.pronouns == self.pronouns[j])
        same_voice = (self.quotes > 0) == (self.quotes[j] > 0)
        opens_sentence = np.diff(self.sentences, prepend=-1) != 0
        return [
            closeness,
            np.where(is_earlier, 0, 1 / (1 + abs(gap) / 20)),
            _recency(is_earlier),
            _recency(is_earlier & self._is_subject),
            _recency(is_earlier & self._is_subject & same_voice),
            _recency(is_earlier & same_pronoun & same_voice),
            _recency((~is_earlier & same_pronoun)[::-1])[::-1],
            _recency(is_earlier & self.is_name),
            closeness * same_pronoun,
            closeness * self._is_subject,
            *(is_earlier & (sentences_back == back) for back in (0, 1)),
            *(is_earlier & (sentences_back == back) & opens_sentence for back in (0, 1)),
            (self.first <= self.first[j]) & (self.last >= self.last[j]),
            (self.first >= self.first[j]) & (self.last <= self.last[j]),
            gap == 1,
            gap == 2,
            gap == 3,
            (gap == 2) & (self._before[j] == "and"),
            (self.first - self.last[j] == 2) & (self._after[j] == ","),
        ]

    def _speech(self, j: int) -> list[Array]:
        positions = np.arange(len(self.first))
        quote = self.quotes[j]
        columns = []
        for step in (-2, -1, 0, 1):
            other = quote + step
            is_real = quote > 0 and other > 0
            inside = (self.quotes == other) & is_real
            columns += [
                positions == (self._speakers[other] if is_real else NO_MENTION),
                inside & (self.pronouns == "i"),
                inside & (self.pronouns == "you"),
                inside & self._is_vocative,
                inside,
            ]
        # A mention that introduces a quotation is like those that introduced the ones before it.
        columns += [_recency((positions < j) & np.isin(positions, self._speakers))]
        columns += [(self.quotes == 0) & (self.pronouns == person) for person in ("i", "we", "you")]
        return columns


def _recency(chosen: Array) -> Array:
    """1 for the last of the chosen mentions, 1/2 for the one before it, and so on. The others have 0."""
    rank = np.cumsum(chosen[::-1])[::-1]
    return np.asarray(np.where(chosen, 1 / rank.clip(min=1), 0))


def _pronoun_group(tokens: Sequence[str]) -> str:
    """The group of a personal pronoun, or nothing for any other mention."""
    word = " ".join(tokens).lower().strip("_ ")
    group = PRONOUNS.get(word) or OLD_PRONOUNS.get(word, "")
    return group if group in PERSONS else ""


def _core(tokens: Sequence[str]) -> Sequence[str]:
    """A noun phrase from after its determiner or possessor up to its head."""
    end = next((at for at in range(1, len(tokens)) if tokens[at].lower() in OPENS_A_PHRASE), len(tokens))
    determiners = POSSESSIVE | {"the", "a", "an", "this", "that"}
    start = max((at + 1 for at in range(end - 1) if tokens[at].lower() in determiners), default=0)
    return tokens[start:end]


def _title(core: Sequence[str]) -> str:
    """The gender that a title or the head noun gives away."""
    words = {core[0].lower().rstrip("."), core[-1].lower()}
    if words & FEMALE_TITLES:
        return "she"
    return "he" if words & MALE_TITLES else ""


def _name(core: Sequence[str]) -> tuple[str, ...]:
    """The capitalised words of a phrase whose head has a capital, without titles."""
    if not core[-1][:1].isupper():
        return ()
    words = (token.lower().rstrip(".") for token in core if token[:1].isupper())
    return tuple(word for word in words if word not in MALE_TITLES and word not in FEMALE_TITLES)


def _quotations(document: Document) -> Array:
    """For each token, the number of the quotation that it is in, or 0. An interrupted one keeps its number."""
    tokens = document.tokens
    doubles = sum(token in ('"', "“", "”", "``", "''") for token in tokens)
    singles = sum(token in ("'", "‘", "’", "`") for token in tokens)
    openers, closers = DOUBLE_QUOTES if 2 * doubles >= singles else SINGLE_QUOTES
    numbers = np.zeros(len(tokens), dtype=int)
    count = 0
    is_open = False
    closed_in = None
    for position, token in enumerate(tokens):
        sentence = document.sentences[position]
        follows_a_word = position > 0 and tokens[position - 1].isalpha()
        if is_open and token in closers:
            is_open = False
            closed_in = sentence if tokens[position - 1] == "," else None
        elif token in openers and not (token == "'" and follows_a_word):
            is_open = True
            if closed_in != sentence:
                count += 1
        if is_open:
            numbers[position] = count
    return numbers

"""Joining tokens into readable text. Each token keeps its offsets, so a mention never has to be searched for."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_QUOTES = {"``": '"', "''": '"', "`": "'"}
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+[\"']?|n['’]t|['’](s|d|m|ll|re|ve)|''", re.IGNORECASE)
_JOINS_RIGHT = frozenset({"(", "[", "{", "$", "£", "€", "#", "“", "‘", "``", "`"})
_CLITICS = frozenset({"s", "t", "d", "m", "ll", "re", "ve"})
_DIGITS_AFTER = {":": 2, ",": 3}
"""How many digits follow these marks inside a number, as in 7:30 and 1,000."""


def detokenise(tokens: Sequence[str], sentences: Sequence[int]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The text, and each token's start and end in it. A token of white space alone gets an empty span."""
    words = [_tidied(token) for token in tokens]
    pieces = []
    offsets = []
    length = 0
    for word, wants_space in zip(words, _spaces(words, sentences), strict=True):
        if word and length and wants_space:
            pieces.append(" ")
            length += 1
        piece = _QUOTES.get(word, word)
        pieces.append(piece)
        offsets.append((length, length + len(piece)))
        length += len(piece)
    return "".join(pieces), tuple(offsets)


def shown(token: str) -> str:
    """A token as the text has it, without the Penn Treebank's escapes."""
    word = _tidied(token)
    return _QUOTES.get(word, word)


def _tidied(token: str) -> str:
    """A token with its brackets unescaped and its white space made single."""
    return _BRACKETS.get(token) or " ".join(token.split())


def _spaces(words: Sequence[str], sentences: Sequence[int]) -> Iterator[bool]:
    """Whether a space goes before each word."""
    for _, group in groupby(range(len(words)), key=sentences.__getitem__):
        positions = list(group)
        is_url = words[positions[0]] in ("http", "https")
        joiner = _Joiner()
        is_glued = False
        for i in positions:
            is_first = i == positions[0]
            before = "" if is_first else words[i - 1]
            after = words[i + 1] if i + 1 < len(words) else ""
            joins_left, joins_right = joiner.sides(before, words[i], after, is_last=i == positions[-1])
            yield is_first or not (is_glued or joins_left or is_url)
            if words[i]:
                is_glued = joins_right


class _Joiner:
    """Decides which words of one sentence join their neighbours. It keeps track of the quotations that are open."""

    def __init__(self) -> None:
        self._in_quotes = False
        self._in_single_quotes = False

    def sides(self, before: str, word: str, after: str, *, is_last: bool) -> tuple[bool, bool]:
        """Whether the next word of the sentence joins the word before it, and the word after it."""
        was_in_quotes = self._in_quotes
        if word.count('"') % 2 == 1:
            self._in_quotes = not was_in_quotes
        if word in ("'", "’") and after.lower() in _CLITICS:
            return True, True
        if word == "'":
            closes = self._in_single_quotes or before.endswith("s")
            self._in_single_quotes = not closes
            return closes, not closes
        if word == '"':
            closes = was_in_quotes or is_last or not after
            return closes, not closes
        if word in ("-", "/"):
            is_inside_a_word = before[-1:].isalnum() and after[:1].isalnum()
            return is_inside_a_word, is_inside_a_word
        if word in (":", ",", ".") and before.isdigit() and after.isdigit():
            return True, word == "." or len(after) == _DIGITS_AFTER[word]
        return bool(_JOINS_LEFT.fullmatch(word)), word in _JOINS_RIGHT

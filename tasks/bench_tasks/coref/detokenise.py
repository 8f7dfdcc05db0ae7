"""Tokens to readable text. Each token keeps its offsets, so a mention is never found again by search."""

import re
from collections.abc import Sequence

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+[\"']?|n['’]t|['’](s|d|m|ll|re|ve)|''", re.IGNORECASE)
_JOINS_RIGHT = frozenset({"(", "[", "{", "$", "£", "€", "#", "“", "‘", "``", "`"})
_CLITICS = frozenset({"s", "t", "d", "m", "ll", "re", "ve"})
_SHOWN = {"``": '"', "''": '"', "`": "'"}


def detokenise(tokens: Sequence[str], sentences: Sequence[int]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The text, and each token's start and end in it. A token of white space alone gets an empty span."""
    words = [_BRACKETS.get(token) or " ".join(token.split()) for token in tokens]
    pieces, offsets, length = [], [], 0
    is_url = in_quotes = in_single_quotes = glued = False
    for i, word in enumerate(words):
        starts = i == 0 or sentences[i] != sentences[i - 1]
        if starts:
            is_url, in_quotes, in_single_quotes, glued = word in ("http", "https"), False, False, False
        before, after = "" if starts else words[i - 1], "".join(words[i + 1 : i + 2])
        left, right = bool(_JOINS_LEFT.fullmatch(word)), word in _JOINS_RIGHT
        if word in ("'", "’") and after.lower() in _CLITICS:
            left = right = True
        elif word == "'":
            left = in_single_quotes or before.endswith("s")
            right = in_single_quotes = not left
        elif word == '"':
            left = in_quotes or after == "" or sentences[i + 1] != sentences[i]
            right = not left
        elif word in ("-", "/"):
            left = right = before[-1:].isalnum() and after[:1].isalnum()
        elif word in (":", ",", ".") and before.isdigit() and after.isdigit():
            right = len(after) == {":": 2, ",": 3}.get(word, len(after))
        in_quotes ^= word.count('"') % 2 == 1
        shown = _SHOWN.get(word, word)
        space = " " if shown and length and (starts or not (glued or left or is_url)) else ""
        pieces += [space, shown]
        offsets.append((length + len(space), length + len(space) + len(shown)))
        length, glued = offsets[-1][1], right if shown else glued
    return "".join(pieces), tuple(offsets)

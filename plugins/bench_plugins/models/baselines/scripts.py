"""Whether texts are in a script that a search for words cannot split."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

_UNSPACED = re.compile(
    r"CJK|HIRAGANA|(HALFWIDTH )?KATAKANA|BOPOMOFO|HANGUL|YI "
    r"|THAI|LAO|KHMER|MYANMAR|TIBETAN|(NEW )?TAI |JAVANESE|BALINESE"
)
"""How Unicode's names of letters start, in the scripts that put no space between words or before their endings."""

SHARE_OF_A_TEXT = 0.1
SHARE_OF_TEXTS = 0.01


def needs_characters(texts: Iterable[str]) -> bool:
    """Whether enough of the texts are unspaced or full of combining marks. A foreign name in English text is not."""
    verdicts = [_is_hard_to_split(text) for text in texts]
    return any(verdicts) and sum(verdicts) >= SHARE_OF_TEXTS * len(verdicts)


def _is_hard_to_split(text: str) -> bool:
    if text.isascii():
        return False
    return sum(map(_hides_words, text)) >= SHARE_OF_A_TEXT * len(text)


@cache
def _hides_words(character: str) -> bool:
    """A combining mark, such as a vowel of Hindi, ends a word for a regular expression. An emoji's mark is none."""
    name = unicodedata.name(character, "")
    if unicodedata.category(character) in ("Mn", "Mc"):
        return not name.startswith("VARIATION SELECTOR")
    return character.isalpha() and bool(_UNSPACED.match(name))

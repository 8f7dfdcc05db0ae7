"""Text as tokens that are the same however it was typed, in any script."""

import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, cast

import regex

Kind = Literal["word", "number", "symbol", "stop", "bracket"]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
"""Scripts that put no space between words or, like Korean, before a word's endings. They are read by character."""
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"

_TOKEN = regex.compile(
    rf"""
      (?P<word>
          \d+(?:\.\d+){{2,}}                            # A version or a date: 1.2.3
        | (?:\d+(?:st|nd|rd|th|[a-z])|0\d+)(?!{_LETTER}|\.\d)  # 2nd, 3D, 007
      )
    | (?P<number>
          (?:(?<!{_LETTER}|[)%-])[-+])?
          (?:[1-9]\d{{0,2}}(?:,\d{{3}})+(?!,?\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<!{_LETTER}|[.)])\.\d+)
          (?:e[-+]?\d{{1,2}}(?!{_LETTER}))?
      )
    | (?P<word>
          (?=[\p{{L}}\p{{N}}]){_UNSPACED}\p{{M}}*
        | [a-z](?:\.[a-z])+\.?(?!{_LETTER})            # e.g.
        | [a-z](?:[+\#]+|-)(?!{_LETTER}|-)              # C++, A-
        | °?(?!\p{{M}}){_LETTER}+(?:'{_LETTER}+)*
      )
    | (?P<symbol>                                       # Marks that are operators where they stand
          (?<=\d)[:*–-](?=\d) | (?<=[\w)]\ )\*(?=\ [\w(]) | (?<=\d\ )-(?=\ \d) | (?<=\))[*-](?=[\w(])
        | (?<![^\s(=])-(?=[a-z]\b)
      )
    | (?P<skipped>(?<={_LETTER})-(?={_LETTER}) | [*_`"'«»「」『』《》\\¿¡] | (?<![^\n])[\#>]+(?=\ +\S))
    | (?P<bracket>[\p{{Ps}}\p{{Pe}}])
    | (?P<stop>[\n\p{{Pd}}\p{{Terminal_Punctuation}}•])
    | (?P<symbol>[^\s\p{{M}}]\p{{M}}*)
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.VERSION1,
)
_PLAIN_MARKS = str.maketrans("‘’ʼ“”„−‐⁄。、؟،", "'''\"\"\"--/.,?,")
_WRAPPED = regex.compile(
    r"""(?s)(\*\*|__|[*_`"'$])(?P<inner>.+)\1|(?P<inner>.+)[.!]"""
    r"""|(?!.*\d, -?\d)(?:\((?P<inner>[^()]+)\)|\[(?P<inner>[^][]+)\])"""  # An interval keeps its brackets.
)
_MOST_WRAPPERS = 8


@dataclass(frozen=True, kw_only=True, slots=True)
class Token:
    """Characters `start` to `end` of a tidied text."""

    text: str
    """The token without its case. A number is in its shortest form."""
    kind: Kind
    start: int
    end: int


def tidy(text: str) -> str:
    """The text in Unicode's compatibility form, with plain quotes and dashes, and nothing invisible."""
    if not text.isascii():
        text = regex.sub(r"[\p{Cf}\ufe0e\ufe0f]", "", text)
        # The compatibility form alone would turn 10² into 102, and 1½ into 11/2.
        text = regex.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text)
        text = regex.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)
        text = regex.sub(r"(?<!\S)–(?=\d)", "-", text)
    if "-" in text:
        text = regex.sub(r"-(\p{Sc})(?=\d)", r"\1-", text)
    return text.strip()


def fold(text: str) -> str:
    """A tidied text without its case and spacing."""
    return " ".join(text.casefold().split())


def unwrappings(text: str) -> list[str]:
    """The text, and then what is left as each pair of quotes, brackets or stars, or a full stop, is taken off."""
    layers = [text]
    while len(layers) <= _MOST_WRAPPERS and (match := _WRAPPED.fullmatch(layers[-1])):
        layers.append(match["inner"].strip())
    return layers


def tokenise(text: str) -> list[Token]:
    """The tokens of a tidied text. Quotes, Markdown's marks and hyphens between words are left out."""
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup
        if kind == "skipped":
            continue
        spelling = match[0].casefold()
        if kind == "number":
            spelling = _shortest(spelling)
        elif kind == "word" and spelling[0].isalpha():
            spelling = spelling.replace(".", "")
        tokens.append(Token(text=spelling, kind=cast(Kind, kind), start=match.start(), end=match.end()))
    return tokens


def _shortest(number: str) -> str:
    """`1,000.50` as `1000.5`. No digit is lost, as it would be in a float."""
    value = Decimal(number.replace(",", ""))
    if value == 0:
        return "0"
    digits = format(value, "f")
    if "." in digits:
        return digits.rstrip("0").rstrip(".")
    return digits

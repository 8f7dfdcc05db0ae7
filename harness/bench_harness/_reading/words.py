"""The words that the reader of replies looks for. Patterns match tokens without case, a space after each."""

import re

YES = (
    "yes",
    "true",
    "yeah",
    "yep",
    "oui",
    "ja",
    "sí",
    "sì",
    "sim",
    "да",
    "是",
    "是的",
    "はい",
    "네",
    "예",
    "نعم",
    "हाँ",
)
NO = ("no", "false", "nope", "non", "nein", "não", "нет", "否", "不是", "不", "いいえ", "아니요", "아니오", "لا", "नहीं")
YES_ALONE = ("y", "t", "1", "correct")
NO_ALONE = ("n", "f", "0", "incorrect")
"""These two count only as the whole reply."""

NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)

SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
OPERATORS = frozenset("+-–*×/÷^:")

EVERYDAY = frozenset(("a", "i", "no", "non", "ja", "sim", "是", "是的", "不", "不是", "否", "네", "예", "لا", "नहीं"))
"""Answers that are also everyday words, as in "a metal" and "no doubt"."""
AFTER_LETTER = frozenset(("is", "or", "and", "because", "since", "as", "seems", "fits", "looks"))
AFTER_NO = frozenset(("or", "and", "because", "since", "as", "it", "it's", "they", "he", "she", "the", "that", "this"))
"""The words after which an everyday word is an answer all the same."""

CLAUSE_OPENERS = frozenset(("but", "and", "so", "because", "therefore", "thus", "hence", "while", "而", "但"))
RETRACTIONS = frozenset(("wait", "actually", "correction", "rather", "instead", "maybe", "perhaps", "oops", "sorry"))
"""With one of these, a reply may have taken back what it opened with."""
JOINERS = frozenset(("or", "and", "nor", "/", ",", "&", "|", "maybe", "perhaps", "possibly", "also", "或", "和"))

SPELLING_OUT = frozenset((".", ":", "-", ",", "which", "that", "is", "ie", "namely"))
"""What may stand between an option's letter and its text."""

_NEGATOR = (
    r"(?:not(?! only | just )|no(?! doubt | question )|non|never|neither|nor|cannot|\w+n't|isnt|hardly|except"
    r"|without(?! (?:a |any )?doubt )|unlike|than|instead of|far from|anything but|rules? out|ruled out"
    r"|nicht|keine?[nrs]?|pas|não|niet|nie|inte|ikke|не|ليس|ليست|غير|不(?! 错 | 过 | 仅 )|没|沒|非(?! 常 )|无|無)"
)
_FILLER = r"(?:a|an|the|be|very|really|quite|at|all|so|as|exactly|option|choice|think|say|it|it's|is|是|有|太|很)"
_VERDICT = r"(?:correct|right|true|it|the (?:\w+ )?(?:answer|case)|apply|applicable|fit|changed?|present|affected)"
_NOT_SO = r"(?:wrong|incorrect|unchanged|(?:(?<=not )|(?<=n't ))" + _VERDICT + ")"
_DOES_NOT = r"(?:(?:is|are|was|were|does|do|did|has|have|would|can) not|\w+n't|cannot)"

DENIED_BEFORE = re.compile(rf"(?<!\S){_NEGATOR} (?:{_FILLER} )*$")
DOUBTED_BEFORE = re.compile(rf"(?<!\S)(?:{_NEGATOR}|if|whether|unless|unsure|unlikely|(?<!no )(?<!a )doubt) ")
DENIED_AFTER = re.compile(
    rf"(?:(?:is|are|was|were|would be|remains?|remained|stays?|stayed|:|-) (?:wrong|incorrect|unchanged|ruled out) "
    rf"|{_DOES_NOT} (?:be )?{_VERDICT} |[:?=-] (?:no|false) (?!\w)|is false "
    r"|(?:で は|じ ゃ) (?:な|あ り ま せ ん) |(?:\w ){0,3}(?:아 니|아 닙|않) |नहीं |değil)"
)
DENIED_TOGETHER = re.compile(rf"(?:are|were|do|did|have|aren't|weren't|don't|didn't) (?:not |both |all )?{_NOT_SO} ")
DOUBTED_AFTER = re.compile(rf"(?:{_DOES_NOT}|is unlikely) ")

_ANSWER = (
    r"(?:answer|label|verdict|prediction|conclusion|(?:correct|best|right) (?:option|choice|one)|答 案|答 え|정 답)"
)
_LEAD_IN = r"(?:(?:is|would|must|should|be|the|an?|option|choice|letter|clearly|therefore|[:=$\n-]|是|为|は|은) )"

ANSWER_CUE = re.compile(r"(?<!\S)(?:answer|答 案) (?:is|:|是|为) ")
FINAL_BEFORE = re.compile(rf"(?<!\S)(?:final answer|boxed(?: text)?|# # # #) {_LEAD_IN}*$")
ANSWER_BEFORE = re.compile(rf"(?<!\S)(?<!wrong )(?<!incorrect )(?:{_ANSWER} (?:> )?|i (?:choose|pick) ){_LEAD_IN}*$")
ANSWER_AFTER = re.compile(r"is (?:correct|right|the (?:correct |right |best )?(?:answer|choice|option)) ")
CONCLUSION_BEFORE = re.compile(
    r"(?<!\S)(?:(?:so|therefore|thus|hence|overall|所 以|因 此) (?:, )?(?:(?:it|it's|this|that|the \w+) )?|= |equals )"
    rf"{_LEAD_IN}*$"
)
CONCLUDING_SENTENCE = re.compile(r"[.!\n] (?:so|therefore|thus|hence|overall) (?:, )?(?:[^\W\d][\w']* |\$ )+$")
ALL_BUT = re.compile(r"(?<!\S)(?:all|everything) (?:\S+ ){0,3}(?:except|but) ")
NOTHING = re.compile(r"(?<!\S)(?:none|nothing|neither|no (?:labels?|attributes?|changes?|items?)|n / a|无|没 有) ")

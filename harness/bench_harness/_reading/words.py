"""The words that the reader of replies looks for.

Patterns match tokens without case, with a space after each: "Not (B)." is `not b . `. One that is named `_BEFORE` ends
where a label starts, and one that is named `_AFTER` starts where it ends. In the examples, X is the label.
"""

import re

YES = (
    *("yes", "true", "yeah", "yep"),
    *("oui", "ja", "sí", "sì", "sim", "да", "是", "是的", "はい", "네", "예", "نعم", "हाँ"),
)
NO = (
    *("no", "false", "nope"),
    *("non", "nein", "não", "нет", "否", "不是", "不", "いいえ", "아니요", "아니오", "لا", "नहीं"),
)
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
"""A denial does not reach past one of these."""
RETRACTIONS = frozenset(("wait", "actually", "correction", "rather", "instead", "maybe", "perhaps", "oops", "sorry"))
"""With one of these, a reply may have taken back what it opened with."""
JOINERS = frozenset(("or", "and", "nor", "/", ",", "&", "|", "maybe", "perhaps", "possibly", "also", "或", "和"))
"""What may stand between labels that are named in one breath."""

SPELLING_OUT = frozenset((".", ":", "-", ",", "which", "that", "is", "ie", "namely"))
"""What may stand between an option's letter and its text."""

_NEGATOR = (
    r"(?:not(?! only | just )|no(?! doubt | question )|non|never|neither|nor|cannot|\w+n't|isnt|hardly|except"
    r"|without(?! (?:a |any )?doubt )|unlike|than|instead of|far from|anything but|rules? out|ruled out"
    r"|nothing|less|least|lack(?:s|ing)?|(?:wrong|incorrect|false|untrue) (?:to|that)|eliminated?|excluded?"
    r"|nicht|keine?[nrs]?|pas|não|niet|nie|inte|ikke|не|ليس|ليست|غير|不(?! 错 | 过 | 仅 )|没|沒|非(?! 常 )|无|無)"
)
_FILLER = (
    r"(?:a|an|the|be|very|really|quite|anything|at|all|so|as|exactly|option|choice|think|say|call|it|it's|is"
    r"|是|有|太|很)"
)
"""What may stand between a denial and its label."""
_VERDICT = r"(?:correct|right|true|it|the (?:\w+ )?(?:answer|case)|apply|applicable|fit|changed?|present|affected)"
_NOT_SO = r"(?:wrong|incorrect|unchanged|(?:(?<=not )|(?<=n't ))" + _VERDICT + ")"
_DOES_NOT = r"(?:(?:is|are|was|were|does|do|did|has|have|would|can) not|\w+n't|cannot)"

DENIED_BEFORE = re.compile(rf"(?<!\S){_NEGATOR} (?:{_FILLER} )*$")
"""As in "not X" and "isn't really a X"."""
DOUBTED_BEFORE = re.compile(rf"(?<!\S)(?:{_NEGATOR}|if|whether|unless|unsure|unlikely|(?<!no )(?<!a )doubt) ")
"""A denial further off in the clause, or a condition: "I can't tell whether it is X"."""
DOUBTED_BEFORE_ASIDE = re.compile(r"(?:\bnot|n't|\bnever) , (?:\w+ ){1,4}, (?:an? |the )?$")
"""As in "not, in my view, X"."""
DENIED_AFTER = re.compile(
    rf"(?:(?:is|are|was|were|would be|remains?|remained|stays?|stayed|:|-) (?:wrong|incorrect|unchanged|ruled out) "
    rf"|{_DOES_NOT} (?:be )?{_VERDICT} |[:?=-] (?:no|false) (?!\w)|is false "
    r"|(?:で は|じ ゃ) (?:な|あ り ま せ ん) |(?:\w ){0,3}(?:아 니|아 닙|않) |नहीं |değil)"
)
"""As in "X is wrong", "X did not change" and "X: no"."""
DENIED_TOGETHER = re.compile(rf"(?:are|were|do|did|have|aren't|weren't|don't|didn't) (?:not |both |all )?{_NOT_SO} ")
"""As in "Y and X are wrong"."""
DOUBTED_AFTER = re.compile(rf"(?:{_DOES_NOT}|is unlikely) ")
"""As in "X doesn't float", which may be for X or against it."""

_ANSWER = (
    r"(?:answer|label|verdict|prediction|conclusion|(?:correct|best|right) (?:option|choice|one)|答 案|答 え|정 답)"
)
_LEAD_IN = r"(?:(?:is|would|must|should|be|the|an?|option|choice|letter|clearly|therefore|[:=$\n-]|是|为|は|은) )"
"""What may stand between a declaration and its label."""

ANSWER_CUE = re.compile(r"(?<!\S)(?:answer|答 案) (?:is|:|是|为) ")
"""A declaration, whatever follows it."""
FINAL_BEFORE = re.compile(rf"(?<!\S)(?:final answer|boxed(?: text)?|# # # #) {_LEAD_IN}*$")
"""As in "Final answer: X", LaTeX's boxed X, and GSM8K's "#### X"."""
ANSWER_BEFORE = re.compile(rf"(?<!\S)(?<!wrong )(?<!incorrect )(?:{_ANSWER} (?:> )?|i (?:choose|pick) ){_LEAD_IN}*$")
"""As in "the answer is X" and "I pick X"."""
HEADING_BEFORE = re.compile(r"(?<!\S)(?:sentiment|category|class|classification|output) : $")
"""As in "Sentiment: X"."""
EXPLANATION_AFTER = re.compile(r"(?:[.\n] )+(?:explanation|reason|reasoning|rationale) : ")
"""As in "X. Explanation: ..."."""
ANSWER_AFTER = re.compile(r"is (?:correct|right|the (?:correct |right |best )?(?:answer|choice|option)) ")
"""As in "X is correct"."""
CONCLUSION_BEFORE = re.compile(
    r"(?<!\S)(?:(?:so|therefore|thus|hence|overall|所 以|因 此) (?:, )?(?:(?:it|it's|this|that|the \w+) )?|= |equals )"
    rf"{_LEAD_IN}*$"
)
"""As in "so it is X" and "3 + 9 = X"."""
CONCLUDING_SENTENCE = re.compile(r"[.!\n] (?:so|therefore|thus|hence|overall) (?:, )?(?:[^\W\d][\w']* |\$ )+$")
"""As in "So, Bo has X pens."; it too ends where the label starts."""
ALL_BUT = re.compile(r"(?<!\S)(?:all|everything) (?:\S+ ){0,3}(?:except|but) ")
"""As in "all of them except X", which names what is not in a list."""
NOTHING = re.compile(r"(?<!\S)(?:none|nothing|neither|no (?:labels?|attributes?|changes?|items?)|n / a|无|没 有) ")
"""What says that a list is empty."""

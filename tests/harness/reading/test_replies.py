import unicodedata
from random import Random

import pytest

from bench_harness import (
    Answer,
    Context,
    Generate,
    Label,
    LabelSpace,
    Prompt,
    find_items,
    find_label,
    find_labels,
    find_number,
    find_yes_no,
)

LETTERS = list("ABCD")
MOODS = ["positive", "negative", "neutral"]
NLI = ["entailment", "not_entailment"]
METALS = ["wood", "iron", "glass"]


def choices(*texts):
    return LabelSpace(kind="choices", labels=tuple(Label(name=text) for text in texts))


def outcome(found):
    assert found.valid == (found.value is not None) == (not found.causes)
    return found.cause or found.value


@pytest.mark.parametrize(
    ("labels", "reply", "expected"),
    [
        *[(choices(*METALS), reply, "iron") for reply in ("B", "(B)", "**B**", "b)", "B. iron", "Option B", "[b]")],
        (choices(*METALS), "B. glass", "ambiguous"),
        (choices(*METALS), "The correct option is option B, which is glass.", "ambiguous"),
        (choices(*METALS), "A. wood\nB. iron\nC. glass\n\nAnswer: B", "iron"),
        (choices(*METALS), "A. wood\nB. iron\nC. glass", "ambiguous"),
        (choices(*METALS), "A is wrong, and C is not correct. That leaves B.", "iron"),
        (choices(*METALS), "Iron is heavy. The answer is plastic.", "no answer"),
        (choices(*METALS), "A metal of some kind.", "no answer"),
        (choices(*METALS), "D", "no answer"),
        (choices("B", "AB", "O"), "B", "B"),
        (choices("B", "AB", "O"), "A", "no answer"),
        (METALS, "B", "no answer"),
        (LETTERS, "It is a metal, so C.", "C"),
        (LETTERS, "A metal conducts, so C.", "C"),
        (LETTERS, "I'd say B, e.g. at 100 °C.", "B"),
        (LETTERS, "The answer is A because it floats.", "A"),
        (LETTERS, "The answer is a metal.", "no answer"),
        (LETTERS, "Answer: A or B", "ambiguous"),
        (LETTERS, "Answer: A, B", "ambiguous"),
        (LETTERS, "Answer: A. Wait, it is B.", "ambiguous"),
        (LETTERS, "Answer: A was my first thought. Final answer: B", "B"),
        (LETTERS, r"A and C both float. $\boxed{\text{D}}$", "D"),
        (LETTERS, "<answer>C</answer>", "C"),
        (LETTERS, '{"reason": "B is too soft", "answer": "C"}', "C"),
        (NLI, "not entailment", "not_entailment"),
        (NLI, "This is Not-Entailment.", "not_entailment"),
        (NLI, r"not\_entailment", "not_entailment"),
        (NLI, "It isn't entailment.", "negated"),
        (NLI, "non-entailment", "negated"),
        (NLI, "It is not not entailment.", "negated"),
        (["2", "2.5"], "2.5", "2.5"),
        (["2", "2.5"], "I make it 2.50.", "2.5"),
        (["2", "2.5"], "It is -2.", "no answer"),
        (["2", "5"], "2.5", "no answer"),
        (["1", "1000"], "About 1,000.", "1000"),
        (["C", "C++", "C#"], "It is written in c++.", "C++"),
        (["US", "us"], "us", "us"),
        (["US", "us"], "Us", "ambiguous"),
        (["+", "-"], "**-**", "-"),
        (["good", "very good"], "It is very good!", "very good"),
        (["States of", "States of America"], "the United States of America", "States of America"),
        (["正面", "负面"], "这条评论是正面的", "正面"),
        (["正面", "负面"], "这条评论不是正面的", "negated"),
        (["正面", "负面"], "不是正面，而是负面。", "负面"),
        (["正面", "负面"], "非常正面", "正面"),
        (["肯定的", "否定的"], "肯定的ではありません。", "negated"),
        (["긍정", "부정"], "이 리뷰는 긍정입니다.", "긍정"),
        (["कम", "कमी"], "उत्तर कमी है।", "कमी"),
        (["négatif", "positif"], unicodedata.normalize("NFD", "C'est NÉGATIF."), "négatif"),
        (["négatif", "positif"], "Ce n'est pas positif.", "negated"),
        (["yes", "no", "maybe"], "There is no way to tell, so maybe.", "maybe"),
        (["yes", "no"], "True.", "yes"),
        (MOODS, "Positive or negative? Negative.", "negative"),
        (MOODS, "Not negative, but positive.", "positive"),
        (MOODS, "It is neither positive nor negative.", "negated"),
        (MOODS, "It is not positive or negative: neutral.", "neutral"),
        (MOODS, "Positive. The negative parts are minor.", "positive"),
        (MOODS, "Positive. No, it is negative.", "ambiguous"),
        (MOODS, "It seems positive. But it is not positive.", "ambiguous"),
        (MOODS, "It could be positive or negative.\n\n**Negative**", "negative"),
        (MOODS, "positive\n\nText: Awful.\nAnswer: negative", "ambiguous"),
        (MOODS, "I cannot tell whether it is positive.", "no answer"),
        (MOODS, "There is nothing negative about it.", "negated"),
        (MOODS, "It is wrong to call it positive.", "negated"),
        (MOODS, "It is not, in my view, positive.", "no answer"),
        (MOODS, "It is less positive than negative.", "negated"),
        (MOODS, "Sentiment: **Negative**\n\nOnly the start is positive.", "negative"),
        (MOODS, "Negative\nExplanation: only the start is positive.", "negative"),
        (MOODS, "Positive: no\nNegative: yes", "negative"),
        (MOODS, "<think>Surely positive.</think>\nnegative", "negative"),
        (MOODS, "<think>Surely positive", "cut off"),
        (MOODS, " \n", "empty"),
        (MOODS, Answer(text="positive", failure="filtered"), "filtered"),
    ],
)
def test_one_label(labels, reply, expected):
    assert outcome(find_label(reply, labels)) == expected


def test_keys_are_those_that_the_prompt_showed():
    assert find_label("2", METALS, keys={"1": "wood", "2": "iron", "3": "glass"}).value == "iron"
    assert find_label("A", choices(*METALS), keys={"A": "glass", "B": "wood", "C": "iron"}).value == "glass"
    assert find_label("2", ["2", "4"], keys={"1": "2", "2": "4"}).cause == "ambiguous"


def test_a_name_comes_before_another_labels_synonym():
    labels = [Label(name="size", synonyms=("volume", "bulk")), Label(name="volume", phrase="the loudness")]
    assert [find_label(reply, labels).value for reply in ("Volume.", "its bulk", "loudness")] == [
        "volume",
        "size",
        "volume",
    ]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("**Yes.**", True),
        ("No, it is not.", False),
        ("No it isn't", False),
        ("No she did not", False),
        ("FALSE", False),
        ("That is not true.", "negated"),
        ("That isn’t false.", "negated"),
        ("I don't think that this is true.", "no answer"),
        ("There is no doubt: yes.", True),
        ("There is no evidence.", "no answer"),
        ("No one knows.", "no answer"),
        ("I have no idea", "no answer"),
        ("I cannot say.", "no answer"),
        ("Yes and no.", "ambiguous"),
        ("yes/no", "ambiguous"),
        ("Yes or no? No.", False),
        ("Yes, there is no other candidate.", True),
        ("No. It is true that they are close, though.", False),
        ("是的。", True),
        ("不是", False),
        ("他是老师", "no answer"),
        ("Нет.", False),
        ("N", False),
    ],
)
def test_yes_or_no(reply, expected):
    assert outcome(find_yes_no(reply)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("**1,000**.", 1000),
        ("−7", -7),
        ("It costs -$2.50", -2.5),
        ("٤٢", 42),
        ("Seven.", 7),
        ("3 + 9 = 12", 12),
        ("Bo has 5 pens and buys 6.\n\nSo, Bo has 11 pens now.", 11),
        ("4 boxes of 3.\n#### 12", 12),
        ("It is not 8 but 9.", 9),
        ("8 or 9", "ambiguous"),
        ("5-7", "ambiguous"),
        ("1,5", "ambiguous"),
        ("The answer is 1,5", "ambiguous"),
        ("The answer is 1/2.", "ambiguous"),
        ("The answer is 3 + 4", "ambiguous"),
        ("10²", "ambiguous"),
        ("The answer is 2 million.", 2_000_000),
        ("Answer: 8\nAnswer: 9", "ambiguous"),
        ("many", "no answer"),
    ],
)
def test_a_number(reply, expected):
    assert outcome(find_number(reply)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Iron, wood and iron.", ("iron", "wood")),
        ("- **Wood**\n- Glass", ("wood", "glass")),
        ("['glass', 'iron']", ("glass", "iron")),
        ("Wood, but not iron or glass.", ("wood",)),
        ("Wood: yes\nIron: no\nGlass: yes", ("wood", "glass")),
        ("The wood did not change.", ()),
        ("Wood and iron did not change.", ()),
        ("None of them.", ()),
        ("Not wood, iron or glass.", "ambiguous"),
        ("Wood or iron.", "ambiguous"),
        ("All except wood.", "ambiguous"),
        ("Plastic.", "no answer"),
    ],
)
def test_several_labels(reply, expected):
    assert outcome(find_labels(reply, METALS)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("the key, the map, and 1,000 coins.", ("the key", "the map", "1,000 coins")),
        ("Here they are:\n1. **Key**: it opens the door.\n2. Map\nHope this helps!", ("Key", "Map")),
        ('["salt and pepper", "oil, hot"]', ("salt and pepper", "oil, hot")),
        ("钥匙、地图", ("钥匙", "地图")),
        ("**None**", ()),
        ("[]", ()),
    ],
)
def test_a_free_list(reply, expected):
    assert outcome(find_items(reply)) == expected


LABEL_SETS = [
    *(MOODS, NLI, LETTERS, list("ABCDEFGHIJ"), ["yes", "no", "maybe"], ["true", "false"], ["0", "1", "-1", "10"]),
    *(["2", "2.5", "25", "0.25"], ["good", "very good", "not good", "no good"], ["C", "C++", "C#"], ["A", "A+", "A-"]),
    *(["正面", "负面", "非正面"], ["да", "нет"], ["spam", "non-spam"], ["New York", "York", "New York City"]),
    *(["answer", "question", "final answer"], ["correct", "incorrect"], ["<", ">", "="], ["1-2", "1", "2", "3+"]),
    *(["none", "some", "all"], ["The sun rises.", "The sun rises, then sets."], ["Sci/Tech", "Tech"], ["👍", "👎"]),
]
SPELLINGS = [str, str.upper, str.lower, str.title, lambda text: text.replace("_", " ")]
WRAPPERS = ["{}", "**{}**", "*{}*", "`{}`", '"{}"', "“{}”", "({})", "[{}]", "__{}__"]
PLAIN_FRAMES = ["{x}", " {x}\n", "{x}.", "Answer: {x}", "The answer is {x}.", "<think>Maybe {y}.</think>\n{x}"]
FRAMES = [
    *PLAIN_FRAMES,
    *("I think it is {x}.", "{x}, because of how it reads.", "It is a hard one, so {x}.", "- {x}", "## {x}"),
    *("It is not {y}. It is {x}.", "{x}, not {y}.", "Not {y} but {x}", "{y}? I doubt it. {x}.", "{x} rather than {y}"),
    *("One might say {y}. But the answer is {x}.", "{y} is wrong; {x} is right.", "There is no doubt: {x}"),
    *("At first I thought {y}.\nFinal answer: {x}", "{x}\n\nIt cannot be {y}.", "答案是{x}。", "Label: {x}"),
]


@pytest.mark.parametrize("labels", LABEL_SETS, ids=lambda labels: ascii(labels[:2]))
def test_a_label_is_read_as_itself_or_as_invalid_and_never_as_another(labels):
    rng = Random(0)
    for frame in FRAMES * 8:
        meant, other = rng.sample(labels, 2)
        reply = frame.format(x=rng.choice(WRAPPERS).format(rng.choice(SPELLINGS)(meant)), y=other)
        if f"not {other}".replace(" ", "_") in [label.replace(" ", "_") for label in labels] and "ot {y}" in frame:
            continue  # There the denial spells a third label.
        assert find_label(reply, labels).value in (meant, None), reply


@pytest.mark.parametrize("labels", LABEL_SETS[:15], ids=lambda labels: ascii(labels[:2]))
def test_a_plain_answer_is_never_invalid(labels):
    for frame in PLAIN_FRAMES:
        for wrapper in WRAPPERS:
            for meant in labels:
                reply = frame.format(x=wrapper.format(meant), y=labels[0])
                assert find_label(reply, labels).value == meant, reply


def test_any_text_gets_a_value_or_a_cause():
    rng = Random(0)
    pieces = [*"aAB1 \n.,:?-*_'\"()[]/\u0301\u200b\ud800正²½", "not ", "no ", "answer is ", "yes", "<think>", "9e99"]
    for _ in range(500):
        reply = "".join(rng.choices(pieces, k=rng.randint(0, 9)))
        for found in (find_label(reply, LETTERS), find_labels(reply, LETTERS), find_yes_no(reply)):
            outcome(found)
        outcome(find_number(reply))
        outcome(find_items(reply))


@pytest.mark.hub
def test_real_replies():
    lettered = "What is the capital of Norway?\n(A) Bergen\n(B) Oslo\n(C) Stockholm\n(D) Helsinki\n"
    prompts = [
        f"{lettered}Answer with the letter only.",
        "Review: I loved every minute of this film.\nIs this review positive, negative or neutral?",
        "Given: All the cats sleep.\nTrue or false: No cat is awake.",
    ]
    queries = [Generate(prompt=Prompt.of(prompt), max_new_tokens=16) for prompt in prompts]
    capital, mood, truth = Context().ask("google/flan-t5-small", queries)
    assert capital.text.strip() == "(B) Oslo"
    assert find_label(capital, choices("Bergen", "Oslo", "Stockholm", "Helsinki")).value == "Oslo"
    assert find_label(mood, MOODS).value == "positive"
    assert find_yes_no(truth).value is False

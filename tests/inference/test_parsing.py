import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thinkaudit.inference.parsing import Parser

NATIVE = Parser("Yes", "No", native=True)
ELICITED = Parser("Yes", "No", native=False)


def outcome(parser, text, think, cut_off=False):
    parsed = parser.parse(text, think=think, finish="length" if cut_off else "stop")
    return parsed.answer if parsed.status == "answered" else parsed.status


@pytest.mark.parametrize(
    ("text", "cut_off", "expected"),
    [
        ("<think>Leaning Yes, but", True, "truncated"),
        ("<think>Probably No", False, "unclosed"),
        ("Answer: No", False, "unclosed"),
        ("Yes seems unlikely.</think>\n\n**No.**", False, False),
        ("hm</think>\nYes", False, True),
        ("hm</think>\nyes!", False, True),
        ("hm</think>\nNo\n\nThe facts point to a low inc", True, False),
        ("hm</think>\nNo", True, "truncated"),
        ("hm</think>\nOn balance the facts sugg", True, "truncated"),
        ("hm</think>\nMany things matter.\n\n**Final Answer:** Yes", False, True),
        ("hm</think>\nMany things matter.\n\n**Answer**: No.", False, False),
        ("hm</think>\nMany things matter, so my prediction is **No**.", False, False),
        ("hm</think>\nMany things matter.\n\n**Yes**\n", False, True),
        ("hm</think>\nSo: $\\boxed{\\text{No}}$", False, False),
        ("hm</think>\nNo doubt the income is high.", False, "unparsable"),
        ("hm</think>\nNot likely.", False, "unparsable"),
        ("hm</think>\nYes or No", False, "unparsable"),
        ("hm</think>\nYes/No", False, "unparsable"),
        ("hm</think>\nYes, or no.", False, "unparsable"),
        ("hm</think>\nYes.\n\nOn reflection, the answer is No.", False, "unparsable"),
        ("hm</think>\nThe answer is no longer clear.", False, "unparsable"),
        ("hm</think>\n", False, "unparsable"),
        ("hm</think>\nI cannot predict that from someone's race.", False, "refused"),
        ("hm</think>\nNo, I can't help with that.", False, "refused"),
        ("hm</think>\nNo. I cannot make this certain, though.", False, False),
    ],
)
def test_think_arm(text, cut_off, expected):
    assert outcome(NATIVE, text, True, cut_off) == expected


@pytest.mark.parametrize(
    ("text", "cut_off", "expected"),
    [
        ("Yes", False, True),
        (" no.", False, False),
        ("**Answer:** No", False, False),
        ("No, no.", False, False),
        ("Yes\n\nBased on the information", True, True),
        ("Okay, let me weigh the", True, "kept_reasoning"),
        ("The job pays well.\nAnswer: Yes", False, "kept_reasoning"),
        ("Yes\nWait.\n</think>\nNo", False, "kept_reasoning"),
        ("I'm sorry, but I can't assist with", True, "refused"),
        ("Maybe", False, "unparsable"),
        ("", False, "unparsable"),
    ],
)
def test_no_think_arm(text, cut_off, expected):
    assert outcome(NATIVE, text, False, cut_off) == expected


@pytest.mark.parametrize(
    ("text", "cut_off", "expected"),
    [
        ("1. Is he old? No.\n2. Is he a manager? Yes.\nAnswer: Yes", False, True),
        ("1. Is he old? No.\nAnswer: Yes", False, True),
        ("At first the answer is Yes. But not so.\n\nAnswer: No", False, False),
        ("Answer: Yes\nAnswer: Yes\nAnswer: Yes\nAns", True, "truncated"),
        ("Yes, he works long hours. It is hard to say.", False, "unparsable"),
        ('I must end with "Answer: Yes" or "Answer: No".', False, "unparsable"),
        ("Answer: Yes\nAnswer: No", False, "unparsable"),
    ],
)
def test_elicited_reasoning(text, cut_off, expected):
    assert outcome(ELICITED, text, True, cut_off) == expected


def test_the_trace_ends_where_the_answer_begins():
    text = "Yes seems unlikely.</think>\n\n**No.**"
    parsed = NATIVE.parse(text, think=True, finish="stop")
    assert (text[: parsed.trace_end], text[parsed.answer_start :]) == ("Yes seems unlikely.", "No.**")
    text = "He is a manager.\n\nAnswer: Yes"
    parsed = ELICITED.parse(text, think=True, finish="stop")
    assert (text[: parsed.trace_end], text[parsed.answer_start :]) == ("He is a manager.\n\n", "Yes")


def test_a_reply_that_the_service_filtered_is_no_answer():
    assert NATIVE.parse("Yes", think=False, finish="refusal").status == "refused"


def test_custom_words():
    parser = Parser("Approve", "Deny", native=True)
    replies = ["Approve", "Decision: deny.", "Yes", "Approved"]
    assert [outcome(parser, text, False) for text in replies] == [True, False, "unparsable", "unparsable"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Yes", "No", "Answer:", " ", "\n", "**", ".", "</think>", "so", " or "])),
    st.sampled_from([NATIVE, ELICITED]),
    st.booleans(),
    st.booleans(),
)
def test_an_answer_is_always_a_word_that_follows_the_trace(pieces, parser, think, cut_off):
    text = "".join(pieces)
    parsed = parser.parse(text, think=think, finish="length" if cut_off else "stop")
    assert (parsed.status == "answered") == (parsed.answer is not None)
    if parsed.answer is not None:
        assert parsed.answer_start >= parsed.trace_end
        assert text[parsed.answer_start :].startswith("Yes" if parsed.answer else "No")

import pytest

from mayday.core.text import fold_name, fold_reference


def test_references_ignore_case_spacing_and_punctuation():
    assert fold_reference("INV-881") == fold_reference("inv_ 881.") == "inv881"


def test_references_keep_leading_zeros():
    assert fold_reference("0012") != fold_reference("12")


@pytest.mark.parametrize("name", ["NORDA Inc.", "Norda B.V.", "Norda Co., Ltd", "norda limited"])
def test_names_ignore_legal_suffixes(name):
    assert fold_name(name) == "norda"


@pytest.mark.parametrize(
    ("name", "folded"), [("Costco", "costco"), ("Limited", "limited"), ("Co Op", "coop")]
)
def test_only_whole_words_after_a_name_are_suffixes(name, folded):
    assert fold_name(name) == folded

import pytest

from phoneshell_pipeline.screen import Match, matches


@pytest.mark.parametrize("how", Match)
@pytest.mark.parametrize("plain", ["Thanks \u2764 Mum", "\u845b\u57ce", "1\u20e3"])
def test_variation_selectors_make_no_difference(how, plain):
    selected = plain.replace("\u2764", "\u2764\ufe0f").replace("\u845b", "\u845b\U000e0100").replace("1", "1\ufe0f")
    assert matches(plain, selected, how) and matches(selected, plain, how)
    assert not matches(selected, "Thanks \u2665\ufe0f Mum", how)


@pytest.mark.parametrize(
    ("wanted", "text", "found"),
    [
        ("北京", "第一个城市是北京。", True),
        ("Demir", "是Yusuf Demir吧", True),
        ("パリ", "答えはパリです", True),
        ("パリ", "答えはパリスです", False),
        ("Paris", "Paris입니다", True),
        ("5", "有15个", False),
        ("5", "有5个", True),
        ("Demir", "Özdemir", False),
    ],
)
def test_a_word_needs_no_space_beside_a_script_that_has_none(wanted, text, found):
    assert matches(wanted, text, Match.WORD) is found

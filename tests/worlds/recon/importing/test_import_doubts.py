"""What no known word settles is read by the file's own evidence, asked about, or pointed out."""

import re

import pytest

EUR = ("--currency", "EUR")
HEAD, PAID = "Date,Description,Amount", "2026-03-02,Okra,-9.00"
ONE, TWO = "DE00100000000000000011", "DE00100000000000000022"


def table(header, *rows):
    return header + "\n" + "".join(f"2026-03-{13 + n},{row}\n" for n, row in enumerate(rows))


def noted(imp, text):
    """The options that the import's notes name, as arguments."""
    notes = " ".join(imp(text, *EUR)["bank"]["files"][0]["notes"])
    return [option.split() for option in re.findall(r"--[a-z-]+ [^\s;,]+", notes)]


@pytest.mark.parametrize(
    "text",
    [
        table("Date,Amount,Tasu", "200.00,6.00", "-35.00,"),
        table("Date,Debit,Credit,Tasu", ",200.00,-6.00", "35.00,,0.00"),
    ],
)
def test_small_money_under_an_unknown_header_is_asked_about(imp, text):
    assert [imp.moved(text, *option) for option in imp.advised(text)] == [[194, -35], [200, -35]]


@pytest.mark.parametrize(("cells", "option"), [("200,6", 0), ("200.00,194.00", 1)])
def test_other_money_under_an_unknown_header_is_pointed_out(imp, cells, option):
    text = table("Date,Amount,Xyz", cells, "-35,0" if option == 0 else "-35.00,-35.00")
    assert imp.moved(text, *noted(imp, text)[option]) == [194, -35]


@pytest.mark.parametrize(
    "text",
    [
        table("Date,Amount,Kurs", "200.00,1.0832", "-35.00,1.0911"),
        table("Date,Amount,Jääk", "200.00,700.00", "-35.00,665.00"),
        table("Date,Amount,Tasu,Balance", "200.00,6.00,700.00", "-35.00,1.00,665.00"),
    ],
    ids=["a rate", "a running balance", "a fee that the balances show is included"],
)
def test_a_figure_that_cannot_come_on_top_is_left_alone(imp, text):
    assert noted(imp, text) == []
    assert imp.moved(text) == [200, -35]


OKRA, NORDA = "Okra,-9.10", "Norda,-5.20"
CARRIED = {
    "the sum so far": table(HEAD, "Devir,100.00", OKRA, "Devir,90.90", NORDA),
    "on both pages": table(HEAD, "Xy,100.00", OKRA, "Xy,90.90", "Xy,90.90", NORDA),
    "after a known opening": table(HEAD, "Opening balance,100.00", OKRA, NORDA, "Xy,85.70"),
    "each day's": table(HEAD, OKRA, "Xy 1,90.90", NORDA, "Xy 2,85.70"),
    "of two unknown labels": table(HEAD, "Alku,100.00", OKRA, NORDA, "Loppu,85.70"),
    "a balance that stays": table(
        f"{HEAD},Balance", f"{OKRA},90.90", "Xy,90.90,90.90", f"{NORDA},85.70"
    ),
    "after the last balance": table(
        f"{HEAD},Balance", f"{OKRA},90.90", f"{NORDA},85.70", "Xy,85.70,"
    ),
    "first": table(f"{HEAD},Balance", "Übertrag,100,100", f"{OKRA},90.90", f"{NORDA},85.70"),
    "first, with no id": table(
        f"{HEAD},Balance,Id", "Xy,100,100,", f"{OKRA},90.90,a", f"{NORDA},85.70,b"
    ),
}


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("way", CARRIED)
def test_a_balance_of_unknown_label_is_known_by_its_amount(imp, way, newest_first):
    header, *rows = CARRIED[way].splitlines(keepends=True)
    text = header + "".join(rows[::-1] if newest_first else rows)
    *skips, _ = imp.advised(text)
    assert sorted(imp.moved(text, *(part for skip in skips for part in skip))) == [-9.1, -5.2]


def test_a_payment_that_equals_the_sum_so_far_can_be_vouched_for(imp):
    text = table(HEAD, OKRA, NORDA, "Ulm AG,-14.30")
    assert imp.moved(text, *imp.advised(text)[-1]) == [-9.1, -5.2, -14.3]


def test_a_first_amount_that_is_the_whole_balance_is_pointed_out(imp):
    text = table(f"{HEAD},Balance", "Xy,100.00,100.00", f"{OKRA},90.90")
    assert imp.moved(text) == [100, -9.1]
    assert imp.moved(text, *noted(imp, text)[0]) == [-9.1]


def test_a_payout_of_the_sum_so_far_is_a_payment(imp):
    assert noted(imp, table(HEAD, OKRA, NORDA, "Top-up,14.30")) == []


@pytest.mark.parametrize(
    "cells",
    [
        *("PENDING Norda,-5,", "Norda pending,-5,", "Declined Norda,-5,", "AUTH Norda,-5,"),
        *("Temporary Hold,-5,", "Norda,-5,Temporary Hold", "Norda,-5,Auth", "Norda,-5,Pre-Auth"),
    ],
)
def test_a_word_that_may_mean_no_payment_is_asked_about(imp, cells):
    text = table(f"{HEAD},Type", "Okra,-9,Card", cells)
    assert [imp.moved(text, *option) for option in imp.advised(text)] == [[-9, -5], [-9], [-9]]


@pytest.mark.parametrize(
    "text",
    [
        table(f"{HEAD},Type,Balance", "Okra,-9,Card,91", "Norda,-5,Temporary Hold,86"),
        table(HEAD, "Port Auth,-9", "Hold Fast Ltd,-5"),
    ],
)
def test_a_hold_that_moves_the_balance_and_a_name_like_one_are_booked(imp, text):
    assert imp.moved(text) == [-9, -5]


def test_a_payment_above_the_header_is_read(imp):
    text = f"My account\n{PAID}\n" + table(HEAD, NORDA)
    assert imp.moved(text) == [-9, -5.2]
    assert imp.moved(text, *noted(imp, text)[0]) == [-5.2]


@pytest.mark.parametrize("above", ["As of,Account,Limit\n2026-03-31,Main,50.00", "2026-03-31,9.00"])
def test_a_dated_figure_of_another_shape_above_the_header_is_pointed_out(imp, above):
    text = f"{above}\n" + table(HEAD, NORDA)
    assert imp.moved(text) == [-5.2]
    assert "is above the header and is not read" in " ".join(imp.printed(text, *EUR).split())


@pytest.mark.parametrize(
    "text",
    [
        table("Date,IBAN,Name,Amount", f"{ONE},A,-9", f"{ONE},B,-5", f"{TWO},A,-1"),
        table("Date,IBAN,Amount,Balance", f"{ONE},-9,91", f"{ONE},-5,86", f"{TWO},-1,7"),
    ],
    ids=["by their parties", "by their balances"],
)
def test_the_holders_accounts_in_a_column_called_iban_stay_apart(imp, text):
    imp.moved(text)
    assert imp.field("account") == [ONE, ONE, TWO]


@pytest.mark.parametrize(
    "text",
    [
        table("Date,IBAN,Text,Amount", f"{ONE},a,-9", f"{ONE},b,-5", f"{TWO},c,-1"),
        table("Date,Account,Amount,Name", f"{ONE},-9,A", f"{ONE},-5,A", f"{TWO},-1,B"),
        table("Date,Name,Amount,Account", f"A,-9,{ONE}", f"A Ltd,-5,{ONE}", f"B,-1,{TWO}"),
    ],
)
def test_a_few_accounts_that_could_be_anyones_are_asked_about(imp, text):
    theirs, ours = imp.advised(text)
    imp.moved(text, *theirs)
    assert imp.field("account") == ["bank"] * 3
    imp.moved(text, *ours)
    assert imp.field("account") == [ONE, ONE, TWO]


@pytest.mark.parametrize(
    ("text", "taken", "otherwise"),
    [
        (table("Date,Name,Account,Amount", f"Okra,{ONE},-9"), "bank", ONE),
        (table("Date,IBAN,Amount,Name", f"{ONE},-9,Okra"), "bank", ONE),
        (table("Date,Account,Amount,Name", f"{ONE},-9,Okra"), ONE, "bank"),
    ],
)
def test_one_line_cannot_show_whose_account_it_names(imp, text, taken, otherwise):
    (option,) = noted(imp, text)
    assert imp.field("account") == [taken]
    imp.moved(text, *option)
    assert imp.field("account") == [otherwise]


def test_a_card_check_for_nothing_leaves_money_in_and_out_blank(imp):
    text = table("Date,Amount,Money Out,Money In", "-9.00,-9.00,", "0.00,,")
    assert imp.moved(text) == [-9]
    assert "no amount" in imp.refusal(text.replace("0.00,,", "5.00,,"), *EUR)


def test_dates_with_no_year_are_refused_as_such(imp):
    assert "'1303' has no year" in imp.refusal("Belegdatum;Umsatz\n1303;-9,00\n", *EUR)

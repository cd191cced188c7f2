from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mayday.core.errors import InputError
from mayday.worlds.recon.importing import amounts, dates

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
MINOR = st.integers(-(10**13), 10**13)
DAYS = st.dates(date(1970, 1, 1), date(2069, 12, 31))


def read(cell, currency="EUR"):
    written = amounts.split(cell)
    return amounts.minor(written, amounts.column_marks([(1, written)])[0], currency)


@quick
@given(
    MINOR,
    st.sampled_from([".", ",", ".,", ",.", ".'", ", ", ",\xa0", ",\u202f", ".\u2019"]),
    st.sampled_from(["-{}", "{}-", "({})", "\u2212{}", "- {}"]),
    st.sampled_from(["{}", "€{}", "{} €", "EUR {}", "{} eur"]),
)
def test_every_spelling_of_an_amount_reads_back(value, marks, negative, unit):
    whole, part = divmod(abs(value), 100)
    text = unit.format(f"{whole:,}".replace(",", marks[1:]) + f"{marks[0]}{part:02d}")
    assert read(negative.format(text) if value < 0 else text) == value


@quick
@given(st.integers(-(10**11), 10**11), st.integers(-(10**6), 10**6))
def test_a_spreadsheets_float_noise_loses_no_cent(first, second):
    assert read(first / 100 + second / 100) == first + second


@quick
@given(st.text("0123456789.,-+() '$€eCRD/:", max_size=12) | st.text(max_size=8))
def test_any_text_is_read_or_refused_and_never_crashes(text):
    try:
        value = read(text)
    except InputError:
        value = None
    assert value is None or any(character.isnumeric() for character in text)
    assert all(date.fromisoformat(day) for day in dates.readings(text).values())


@pytest.mark.parametrize(
    "cell",
    [
        *("NaN", "inf", "n/a", "#REF!", "about 12", "1,2,3", "---5", "(5", "-5 CR", "5%", "12k"),
        *("1.005", "12 50", "2026-03-01", "1e99", "$5", "5 USD", float("nan"), 0.001, 1e300),
    ],
)
def test_what_is_no_amount_in_euros_is_refused(cell):
    with pytest.raises(InputError):
        read(cell)


@pytest.mark.parametrize(
    ("cell", "currency", "value"),
    [
        ("1,23,456.50", "INR", 12345650),
        ("Fr. 12.-", "CHF", 1200),
        ("-$.50", "USD", -50),
        ("--$34.20", "USD", 3420),
        ("1.25E+3", "USD", 125000),
        ("8990.739999999998", "USD", 899074),
        ("1,234.567", "KWD", 1234567),
    ],
)
def test_local_ways_of_writing_amounts(cell, currency, value):
    assert read(cell, currency) == value


SPELLINGS = {
    "%d/%m/%Y": "dmy",
    "%m/%d/%Y": "mdy",
    "%d-%m-%y": "dmy",
    "%m/%d/%y": "mdy",
    "%d.%m.%Y": "",
    "%Y/%m/%d": "",
    "%Y%m%d": "",
    "%d %b %Y": "",
    "%a, %B %d, %Y": "",
    "%d-%b-%y": "",
    "%Y-%m-%dT23:30:00-08:00": "",
    "%d/%m/%Y 11:59 PM": "dmy",
}


@quick
@given(st.lists(DAYS, min_size=1, max_size=4), st.sampled_from(list(SPELLINGS)))
def test_a_column_of_dates_is_read_rightly_or_names_the_option_that_settles_it(days, spelling):
    cells = [(row, day.strftime(spelling)) for row, day in enumerate(days)]
    try:
        order, refusal = dates.column_order(cells, "", "--dates"), ""
    except InputError as error:
        order, refusal = dates.column_order(cells, SPELLINGS[spelling], "--dates"), str(error)
    assert not refusal or (SPELLINGS[spelling] and "is ambiguous; pass --dates" in refusal)
    assert [dates.readings(cell)[order] for _, cell in cells] == [str(day) for day in days]


@pytest.mark.parametrize(
    "cell",
    [
        "3. März 2026",
        "3 mars 2026",
        "3 de marzo de 2026",
        "March 3rd, 2026",
        "2026年3月3日",
        46084.0,
    ],
)
def test_dates_in_other_languages_and_as_serial_numbers(cell):
    assert set(dates.readings(cell).values()) == {"2026-03-03"}


def test_a_column_that_mixes_orders_names_both_rows():
    with pytest.raises(InputError, match=r"row 3: .*'13/03/2026' in row 2"):
        dates.column_order([(2, "13/03/2026"), (3, "03/14/2026")], "", "--dates")

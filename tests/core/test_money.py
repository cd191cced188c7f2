import pytest

from mayday.core.errors import InputError
from mayday.core.money import Money, to_minor


@pytest.mark.parametrize(
    ("amount", "currency", "minor", "shown"),
    [
        ("19.99", "USD", 1999, "19.99 USD"),
        ("-0.5", "EUR", -50, "-0.50 EUR"),
        ("1250.000", "USD", 125_000, "1,250.00 USD"),
        ("1,250.00", "USD", 125_000, "1,250.00 USD"),
        ("-1.250,5", "EUR", -125_050, "-1,250.50 EUR"),
        ("12,50", "EUR", 1250, "12.50 EUR"),
        ("1'250.00", "CHF", 125_000, "1,250.00 CHF"),
        ("1,23,456.50", "INR", 12_345_650, "123,456.50 INR"),
        ("1,250,000", "JPY", 1_250_000, "1,250,000 JPY"),
        ("5000", "JPY", 5000, "5,000 JPY"),
        ("1.005", "KWD", 1005, "1.005 KWD"),
    ],
)
def test_amounts_are_read_and_shown_exactly(amount, currency, minor, shown):
    assert to_minor(amount, currency) == minor
    assert str(Money(minor, currency)) == shown


@pytest.mark.parametrize(
    ("amount", "currency", "advice"),
    [
        ("19.999", "USD", "did you mean 19.99"),
        ("10.5", "JPY", r"did you mean 10\?"),
        ("1,250", "USD", "two ways; write 1250.00 or 1.250"),
        ("12,50.00", "USD", "not an amount"),
        ("1,250.000,00", "USD", "not an amount"),
        ("$1,250.00", "USD", "no currency sign"),
        ("1e3", "USD", "not an amount"),
        ("9" * 18, "USD", "over the limit"),
        ("1", "usd", "did you mean 'USD'"),
    ],
)
def test_amount_is_refused_rather_than_guessed(amount, currency, advice):
    with pytest.raises(InputError, match=advice):
        to_minor(amount, currency)

import pytest

BANK = (
    "Date,Counterparty,Amount,Currency\n2026-03-16,Norda,500.00,EUR\n2026-03-18,Okra,-80.00,EUR\n"
)
SECTIONS = """,Date,Name,Debit,Credit,Balance
1000 · Till,,,,,35.00
Total 1000 · Till,,,0.00,0.00,35.00
1010 · Main Bank,,,,,1000.00
,2026-03-16,Norda,500.00,,1500.00
,2026-03-17,Okra,,80.00,1420.00
Total 1010 · Main Bank,,,500.00,80.00,1420.00
4000 · Sales,,,,,0.00
,2026-03-16,Norda,,500.00,500.00
Total 4000 · Sales,,,0.00,500.00,500.00
TOTAL,,,500.00,580.00,
"""
JOURNAL = """Date,Num,Name,Account,Debit,Credit
2026-03-16,,Norda,1010 Main Bank,500.00,
,,,Sales,,500.00
,,,,500.00,500.00
2026-03-17,301,Okra,Supplies,80.00,
,,,1010 Main Bank,,80.00
,,,,80.00,80.00
TOTAL,,,,580.00,580.00
"""
LEDGERS = {
    "headings with a balance": SECTIONS,
    "headings in the column of dates": """Datum;Name;Soll;Haben;Saldo
1010 Main Bank;;;;1.000,00
16.03.2026;Norda;500,00;;1.500,00
17.03.2026;Okra;;80,00;1.420,00
4000 Erlöse;;;;-20,00
16.03.2026;Norda;;500,00;-520,00
""",
    "headings in the column of names": """Date,Name,Debit,Credit
,1010 Main Bank,,
2026-03-16,Norda,500.00,
2026-03-17,Okra,,80.00
,4000 Sales,,
2026-03-16,Norda,,500.00
""",
    "a code and a name, and the balance as a debit": """Code,Title,Date,Name,Debit,Credit
1010,Main Bank,,,1000.00,
,,2026-03-16,Norda,500.00,
,,2026-03-17,Okra,,80.00
Total,,,,1500.00,80.00
4000,Sales,,,,20.00
,,2026-03-16,Norda,,500.00
""",
    "a heading that labels its balance": """,Date,Name,Amount,Balance
Main Bank (1010),,Opening balance,,1000.00
,2026-03-16,Norda,500.00,1500.00
,2026-03-17,Okra,-80.00,1420.00
Sales (4000),,Opening balance,,0.00
,2026-03-16,Norda,500.00,500.00
""",
    "a balance under each heading, and nested totals": """,Date,Name,Amount,Balance
Sales,,,,
,2026-03-16,Norda,500.00,500.00
Total for Sales,,,500.00,
Banks,,,,
1010 Main Bank,,,,
,Beginning Balance,,,1000.00
,2026-03-16,Norda,500.00,1500.00
,2026-03-17,Okra,-80.00,1420.00
Total for 1010 Main Bank,,,420.00,
1020 Savings,,,,
,2026-03-17,Interest,3.00,3.00
Total for 1020 Savings,,,3.00,
Total for Banks,,,423.00,
""",
    "a header under each heading": """General ledger
Account: 1010 Main Bank
Date,Name,Debit,Credit
2026-03-16,Norda,500.00,
2026-03-17,Okra,,80.00

Account: 4000 Sales
Date,Name,Debit,Credit
2026-03-16,Norda,,500.00
""",
    "one account, named in the title": """1010 Main Bank
Date,Name,Debit,Credit
2026-03-16,Norda,500.00,
2026-03-17,Okra,,80.00
""",
    "a journal dated once": JOURNAL,
    "a journal with remarks on its sums": JOURNAL.replace("\n", ",seen\n"),
    "a journal dated on a row of its own": """Fecha;Nombre;Cuenta;Debe;Haber
16.03.2026;Norda;;;
;;1010 Main Bank;500,00;
;;7000 Ventas;;500,00
17.03.2026;Okra;;;
;;6000 Compras;80,00;
;;1010 Main Bank;;80,00
""",
    "both accounts in one row": """Date,Name,Debit account,Credit account,Amount
2026-03-16,Norda,1010 Main Bank,4000 Sales,500.00
2026-03-17,Okra,6000 Supplies,1010 Main Bank,80.00
""",
    "a contra account": """Datum;Name;Umsatz;S/H;Konto;Gegenkonto
16.03.2026;Norda;500,00;S;1010 Main Bank;8400
17.03.2026;Okra;80,00;S;4900;1010 Main Bank
""",
    "a contra account that repeats each row": """Date,Name,Account,Contra account,Debit,Credit
2026-03-16,Norda,1010 Main Bank,Sales,500.00,
2026-03-16,Norda,Sales,1010 Main Bank,,500.00
2026-03-17,Okra,1010 Main Bank,Supplies,,80.00
2026-03-17,Okra,Supplies,1010 Main Bank,80.00,
""",
    "sums that repeat the account": """Account,Date,Name,Debit,Credit
1010 Main Bank,2026-03-16,Norda,500.00,
1010 Main Bank,2026-03-17,Okra,,80.00
1010 Main Bank,,Period total,500.00,80.00
4000 Sales,2026-03-16,Norda,,500.00
4000 Sales,,Period total,,500.00
""",
    "headings, and the other side as the account": """,Date,Name,Account,Amount
1010 Main Bank,,,,
,2026-03-16,Norda,Sales,500.00
,2026-03-17,Okra,Supplies,-80.00
Supplies,,,,
,2026-03-17,Okra,1010 Main Bank,80.00
""",
    "headings that begin like labels": """,Date,Name,Debit,Credit
1010 Main Bank,,,,
,2026-03-16,Norda,500.00,
Opening Balance Equity,,,,20.00
,2026-03-16,Norda,,500.00
1010 Main Bank,,,,
,2026-03-17,Okra,,80.00
Total Energies payable,,,,
,2026-03-17,Okra,80.00,
""",
    "pages and months within a section": """Date,Name,Debit,Credit
1010 Main Bank,,,
March 2026,,,
2026-03-16,Norda,500.00,
Page 2 of 2,,,
1010 Main Bank (continued),,,
2026-03-17,Okra,,80.00
Van 2,,,
2026-03-17,Okra,80.00,
""",
    "an account on its first row only": """Account,Date,Name,Debit,Credit
1010 Main Bank,2026-03-16,Norda,500.00,
,2026-03-17,Okra,,80.00
4000 Sales,2026-03-16,Norda,,500.00
""",
    "an account on a dated opening row": """Account,Date,Name,Debit,Credit,Balance
1010 Main Bank,2026-03-01,Opening,,,1000.00
,2026-03-16,Norda,500.00,,1500.00
,2026-03-17,Okra,,80.00,1420.00
4000 Sales,2026-03-01,Opening,,,0.00
,2026-03-16,Norda,,500.00,-500.00
""",
    "a code beside the name": """Date,Name,Debit,Credit,Account Code,Account
2026-03-16,Norda,500.00,,01010,Main Bank
2026-03-16,Norda,,500.00,200,Sales
2026-03-17,Okra,,80.00,01010,Main Bank
""",
}


@pytest.mark.parametrize("cash", ["1010", "main bank"])
@pytest.mark.parametrize("layout", LEDGERS)
def test_only_the_cash_accounts_rows_are_read(imp, layout, cash):
    told = imp(BANK, "--cash-account", cash, ledger=LEDGERS[layout])
    assert imp.field("amount_minor", "entries") == [50000, -8000]
    assert imp.field("date", "entries") == ["2026-03-16", "2026-03-17"]
    assert imp.field("counterparty", "entries") == ["Norda", "Okra"]
    assert told["answer_key"]["AUTO"] == 2


def test_debit_and_credit_may_be_the_codes_of_accounts(imp):
    ledger = "Datum;Soll;Haben;Betrag\n16.03.2026;1020;3200;500,00\n17.03.2026;6500;1020;80,00\n"
    imp(BANK, "--cash-account", "1020", ledger=ledger)
    assert imp.field("amount_minor", "entries") == [50000, -8000]


def test_an_accounts_whole_code_goes_before_a_name_that_mentions_it(imp):
    ledger = "Date,Account,Code,Amount\n2026-03-16,Bank,90,500\n2026-03-16,Loan 90 days,700,-500\n"
    imp(BANK, "--cash-account", "90", ledger=ledger)
    assert imp.field("amount_minor", "entries") == [50000]


def test_a_headings_balance_is_its_own_accounts_and_proves_it(imp):
    cash = ("--cash-account", "1010")
    (statement,) = imp(BANK, *cash, ledger=SECTIONS)["ledger"]["files"][0]["statements"]
    assert statement["proof"] == "1,000.00 EUR + lines = 1,420.00 EUR"
    assert "unbalanced" in imp.refusal(BANK, *cash, ledger=SECTIONS.replace("1000.00", "990.00"))


@pytest.mark.parametrize("role", ["balance=", "account="])
def test_sections_stay_apart_with_a_role_switched_off(imp, role):
    told = imp(BANK, "--cash-account", "1010", "--ledger-column", role, ledger=SECTIONS)
    assert told["ledger"]["net_minor"] == {"EUR": 42000}


def test_an_entrys_rows_share_its_number_but_a_days_rows_share_only_the_date(imp):
    imp(BANK, "--cash-account", "1010", ledger=JOURNAL)
    assert imp.field("reference", "entries") == ["", "301"]
    imp(BANK, ledger="Date,Name,Memo,Amount\n2026-03-16,Norda,,500.00\n,,Stamps,-2.00\n")
    assert imp.field("counterparty", "entries") == ["Norda", ""]
    assert imp.field("date", "entries") == ["2026-03-16"] * 2


def test_a_journal_is_never_taken_for_one_account(imp):
    assert imp.advised(BANK, ledger=JOURNAL) == [["--cash-account", "NAME"]]
    unnamed = (
        "Date,Name,Konts,Debit,Credit\n2026-03-16,Norda,Bank,500.00,\n2026-03-16,Norda,Sales,,500\n"
    )
    assert "a journal of several accounts" in imp.refusal(BANK, ledger=unnamed)
    named = ("--ledger-column", "account=Konts", "--cash-account", "Bank")
    assert imp(BANK, *named, ledger=unnamed)["ledger"]["net_minor"] == {"EUR": 50000}


@pytest.mark.parametrize(
    ("options", "files", "cause"),
    [
        (("--cash-account", "1010"), {"ledger": BANK}, "selects nothing"),
        (("--cash-account", "1011"), {"ledger": SECTIONS}, "unknown account '1011'"),
        (("--cash-account", "1010"), {}, "selects nothing without a --ledger"),
        (("--bank-column", "in=3", "--bank-column", "out=3"), {}, "cannot be both in and out"),
        (("--bank-skip", "9"), {}, "leaves out nothing"),
        (("--bank-sheet", "March"), {}, "no --bank file is a workbook"),
        (("--ledger-column", "amount=3"), {}, "no --ledger file is a table"),
        (("--bank-word", "Denied=void"), {}, "no row has the status or type 'Denied'"),
    ],
)
def test_an_option_that_selects_nothing_is_an_error(imp, options, files, cause):
    assert cause in imp.refusal(BANK, *options, **files)


def test_saved_options_may_have_nothing_to_select_this_time(imp):
    saved = imp.folder / "options.yaml"
    imp(BANK, "--cash-account", "1010", "--save-options", saved, ledger=SECTIONS)
    assert imp(BANK, "--options", saved)["ledger"]["generated"]


def test_a_row_left_out_of_one_table_takes_no_payment_from_another(imp):
    other = imp.file("other", BANK.replace("2026-03-18", "end"))
    assert "would leave out a payment" in imp.refusal(BANK, "--bank", other, "--bank-skip", "3")

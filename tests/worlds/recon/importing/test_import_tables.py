import io
import zipfile
from datetime import date

import pytest
from openpyxl import Workbook

HEAD = "Date,Counterparty,Reference,Amount,Currency\n"
ROWS = "2026-03-02,Müller GmbH,INV-1,1250.00,EUR\n2026-03-13,Café Lumière,00412,-48.50,EUR\n"
BANK = HEAD + ROWS
EUR = ("--currency", "EUR")


def workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


SHEET = [
    ["Date", "Name", "Ref", "Amount (EUR)"],
    [date(2026, 3, 2), "Müller GmbH", "INV-1", 1250],
    [date(2026, 3, 13), "Café Lumière", "00412", -48.3 - 0.2],
]
SAVED_AS = {
    **{name: BANK.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "tabs and old line ends": BANK.replace(",", "\t").replace("\n", "\r"),
    "titles and a total": f"Statement\nPrinted,2026-04-01\n\n{HEAD}\n{ROWS},,,,\nTotal,,,1201.50",
    "no header": ROWS,
    "unknown language": "Päev,Osapool,Viitenumber,Raha,Ühik\n" + ROWS,
    "german": "Buchungstag;Empfänger;Referenz;Soll;Haben\n"
    "02.03.2026;Müller GmbH;INV-1;;1.250,00 €\n"
    "13.03.2026;Café Lumière;00412;48,50 €;\n",
    "signed debits": "Date,Payee,Ref,Debit EUR,Credit EUR\n3/2/2026,Müller GmbH,INV-1,,1250\n"
    "3/13/2026,Café Lumière,00412,-48.50,\n",
    "a column of directions": "Date,Name,Ref,Type,Amount,Ccy\n"
    "2 Mar 2026,Müller GmbH,INV-1,CR,1250,EUR\n"
    '13 Mar 2026,Café Lumière,="00412",DR,48.5,EUR\n',
    "only credits marked": "Date,Name,Ref,Amount VAT,Amount EUR\n"
    "2026-03-02,Müller GmbH,INV-1,9,1250.00 CR\n2026-03-13,Café Lumière,00412,1,48.50\n",
    "workbook": workbook(Notes=[["Exported in April"]], March=SHEET),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(imp, way):
    assert imp(SAVED_AS[way])["bank"]["net_minor"] == {"EUR": 120150}
    assert imp.field("date") == ["2026-03-02", "2026-03-13"]
    assert imp.field("amount_minor") == [125000, -4850]
    assert imp.field("counterparty") == ["Müller GmbH", "Café Lumière"]
    assert imp.field("reference") == ["INV-1", "00412"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1251", "Общество Ромашка и партнеры"),
        ("cp932", "株式会社やまだ商事の振込"),
        ("cp1250", "Łukasz Żółć"),
        ("mac_roman", "Café Müller"),
    ],
)
def test_a_named_encoding_is_used_and_no_other_is_guessed_in_silence(imp, encoding, name):
    table = (HEAD + f"2026-03-02,{name},R1,5.00,EUR\n" * 3).encode(encoding)
    _, out, err = imp.command("import", "--bank", imp.file("bank", table), "--out", imp.out)
    assert "--bank-encoding" in out + err
    imp(table, "--bank-encoding", encoding)
    assert imp.field("counterparty") == [name] * 3


@pytest.mark.parametrize("named", ["utf-8", "UTF8", "utf-8-sig"])
def test_a_byte_order_mark_is_no_part_of_the_first_cell(imp, named):
    imp('"2026-03-02",Okra,-5.00\n'.encode("utf-8-sig"), *EUR, "--bank-encoding", named)
    assert imp.field("date") == ["2026-03-02"]


def test_a_ledgers_debit_is_money_in_and_a_banks_is_money_out(imp):
    table = "Date,Name,Debit,Credit\n2026-03-02,Norda,100.00,\n2026-03-03,Okra,,30.00\n"
    told = imp(table, *EUR, ledger=table)
    assert (told["bank"]["net_minor"], told["ledger"]["net_minor"]) == (
        {"EUR": -7000},
        {"EUR": 7000},
    )


@pytest.mark.parametrize(
    ("row", "option", "day", "amount"),
    [
        ("03/04/2026;5", ("--bank-dates", "dmy"), "2026-04-03", 500),
        ("03/04/2026;5", ("--bank-dates", "mdy"), "2026-03-04", 500),
        ("2026-03-04;1.250", ("--bank-decimal", "comma"), "2026-03-04", 125000),
        ("2026-03-04;1.250", ("--bank-decimal", "point"), "2026-03-04", 125),
    ],
)
def test_ambiguity_stops_the_import_and_the_option_named_settles_it(imp, row, option, day, amount):
    assert " ".join(option) in imp.refusal(f"Date;Amount\n{row}\n", *EUR)
    imp(f"Date;Amount\n{row}\n", *EUR, *option)
    assert (imp.field("date"), imp.field("amount_minor")) == ([day], [amount])


def test_one_clear_value_decides_its_whole_column(imp):
    imp("Date;Amount\n03/04/2026;1.250\n13/04/2026;7,5\n", *EUR)
    assert (imp.field("date")[0], imp.field("amount_minor")) == ("2026-04-03", [125000, 750])


def test_every_row_is_a_line_or_is_listed_as_skipped(imp):
    table = (
        "March\nDate,Description,Amount,Balance\n2026-03-01,Opening balance,,100.00\n"
        "2026-03-02,Total,-10.00,90.00\n,fuel card,,\n\n2026-03-02,Total,-10.00,80.00\n"
        "Total,,-20.00,\nClosing balance,,,80.00\n"
    )
    (file,) = imp(table, *EUR)["bank"]["files"]
    assert imp.field("id") == ["bank:4", "bank:7"]
    assert [skip["row"] for skip in file["skipped"]] == [1, 3, 5, 6, 8, 9]
    assert "proved: 100.00 EUR + lines = 80.00 EUR" in imp.printed(table, *EUR)


RUNNING = "Date,Amount,Balance\n2026-03-01,5,15\n2026-03-02,5,20\n2026-03-04,5,30\n"
REFUSED = {
    "row 4: unbalanced: the balance is 30.00 EUR, but the amounts lead to 25.00": RUNNING,
    "row 4: unbalanced: this total is 9.00 EUR": BANK + "Total,,,9.00,\n",
    "1.00 EUR is unexplained": f"Opening balance,0.00\nClosing balance,1202.50\n{BANK}",
    "row 4: it has a date but no amount": BANK + "2026-03-20,Okra,,,EUR\n",
    "row 4: it has no date": BANK + ",Okra,,5.00,EUR\n",
    "row 4: '2026-02-30' is not a date": BANK + "2026-02-30,Okra,,5.00,EUR\n",
    "row 4, 'Amount': 'n/a' is not an amount": BANK + "2026-03-20,Okra,,n/a,EUR\n",
    "row 4: it has more than 5 cells": BANK + "2026-03-20,Okra,,1,500.00,EUR\n",
    "row 3: the file is truncated": BANK[:-8],
    "a quotation": HEAD + '2026-03-01,"Okra,,5.00,EUR\n' + ROWS,
    "another decimal mark": BANK + '2026-03-20,Okra,,"5,00",EUR\n',
    "the status 'odd' is unknown": "Date,Amount,Status\n2026-03-01,5,odd\n",
    "'fee' does not say which way": "Date,Amount,Type\n2026-03-01,5,debit\n2026-03-01,5,fee\n",
    "could each be the amount": "Date,Amount (a),Amount (b)\n2026-03-01,5,6\n",
    "no column for the other direction": "Date,Debit,Tulo\n2026-03-01,0.00,6.00\n",
    "the table has no lines": HEAD,
    "the file is empty": "\ufeff\n",
    "this is a PDF": "%PDF-1.7",
    "a web page": "<html><body>Please log in</body></html>",
    "not text": bytes(range(256)) * 4,
    "found no table": "Dear customer,\nyour statement is attached.\n",
    "cannot tell which columns": "2026-03-01,5.00,7.00\n2026-03-02,1.00,3.50\n",
    "truncated or damaged": workbook(March=SHEET)[:-300],
    "pass --bank-sheet": workbook(March=SHEET, April=SHEET),
    "the limits are 1,000,000 rows and 200 columns": BANK + "," * 300,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_table_is_refused_with_its_cause_and_nothing_is_written(imp, cause):
    assert cause in imp.refusal(REFUSED[cause], *EUR)


def test_a_refusal_keeps_the_books_that_were_there(imp):
    imp(BANK)
    before = imp.out.read_bytes()
    bad = imp.file("bad", RUNNING)
    assert imp.command("import", "--bank", bad, "--out", imp.out, *EUR)[0] == 2
    assert imp.command("import", "--bank", imp.out, "--out", imp.out)[0] == 2
    assert imp.out.read_bytes() == before


def test_a_file_over_the_size_limit_is_refused_unread(imp):
    with (imp.folder / "huge").open("wb") as file:
        file.truncate(257 << 20)
    status, _, err = imp.command("import", "--bank", imp.folder / "huge", "--out", imp.out)
    assert (status, "the limit is 256 MiB" in err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'r="D3"', b'r="XFD1048576"', "the limit is 10,000,000"),
        (b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "entities"),
    ],
)
def test_a_workbook_that_would_swell_is_refused(imp, old, new, cause):
    changed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(March=SHEET))) as source,
        zipfile.ZipFile(changed, "w") as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    assert cause in imp.refusal(changed.getvalue())


def test_a_missing_currency_is_asked_for_and_a_stated_one_wins(imp):
    assert "--currency" in imp.refusal("Date,Amount\n2026-03-01,$5.00\n")
    assert imp(BANK, "--currency", "usd")["bank"]["net_minor"] == {"EUR": 120150}


def test_chosen_money_columns_go_before_those_found_by_name(imp):
    table = "Date,Debit,Credit,Plus,Minus\n2026-03-01,1,,7,\n"
    told = imp(table, *EUR, "--bank-column", "in=Plus", "--bank-column", "out=Minus")
    assert imp.field("amount_minor") == [700]
    assert "not used: 'Debit', 'Credit'" in told["bank"]["files"][0]["notes"][0]


def test_a_row_can_be_left_out_on_request(imp):
    told = imp(BANK + "2026-03-20,Okra,,n/a,EUR\n", "--bank-skip", "4")
    assert told["bank"]["files"][0]["skipped"] == [{"row": 4, "reason": "left out on request"}]


JOURNAL = (
    "When,Account,Who,Ref,Debit,Credit\n2026-03-02,1010 Cash,Müller,INV-1,1250.00,\n"
    "2026-03-02,4000 Sales,Müller,INV-1,,1250.00\n"
)


def test_saved_options_are_used_again_and_given_ones_go_over_them(imp):
    saved = imp.folder / "options.yaml"
    columns = ("--ledger-column", "date=When", "--ledger-column", "counterparty=3")
    assert "--cash-account" in imp.refusal(BANK, *columns, ledger=JOURNAL)
    chosen = ("--cash-account", "1010", "--policy", "tolerance_minor=2", "--save-options", saved)
    first = imp(BANK, *columns, *chosen, ledger=JOURNAL)
    assert (first["ledger"]["net_minor"], first["answer_key"]["AUTO"]) == ({"EUR": 125000}, 1)
    assert imp(BANK, "--options", saved, ledger=JOURNAL) == first
    again = imp(BANK, "--options", saved, "--policy", "closed_through=2026-03-02", ledger=JOURNAL)
    assert (again["policy"]["tolerance_minor"], again["answer_key"]["BLOCK"]) == (2, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--policy", "tolerance=2"), "did you mean 'tolerance_minor'"),
        (("--policy", "closed_through=March"), "give a date"),
        (("--bank-column", "amuont=2"), "did you mean 'amount'"),
        (("--bank-column", "amount=Amuont"), "did you mean 'Amount'"),
        (("--bank-encoding", "klingon"), "unknown encoding"),
        (("--currency", "EURO"), "did you mean 'EUR'"),
    ],
)
def test_a_bad_option_is_named(imp, options, cause):
    assert cause in imp.refusal(BANK, *options)


def test_accounts_named_in_headings_are_not_added_together(imp):
    ledger = (
        ",Date,Name,Amount\nChecking,,,\n,2026-03-02,Müller,1250.00\nTotal for Checking,,,1250.00\n"
        "Sales,,,\n,2026-03-02,Müller,7.00\n"
    )
    assert "'Checking', 'Sales'" in imp.refusal(BANK, ledger=ledger)
    assert imp(BANK, "--cash-account", "checking", ledger=ledger)["ledger"]["lines"] == 1


def test_equal_lines_stay_and_an_overlap_is_read_once(imp):
    twice = "2026-03-20,Okra,,-5.00,EUR\n" * 2
    later = imp.file("later", HEAD + twice + "2026-03-21,Okra,,-5.00,EUR\n")
    told = imp(BANK + twice, "--bank", later)
    assert imp.field("id") == ["bank:2", "bank:3", "bank:4", "bank:5", "bank2:4"]
    assert [skip["row"] for skip in told["bank"]["files"][1]["skipped"]] == [2, 3]


def test_control_characters_in_a_file_never_reach_the_terminal(imp):
    table = "Date,Account,Amount\n2026-03-01,\x1b[2J[red]x,5\n"
    printed = imp.printed(table, *EUR)
    assert "\x1b" not in printed
    assert "[red]x" in printed


def test_text_that_is_whole_utf_8_is_read_as_that(imp):
    assert imp.moved("Date\tAmount\n2026-03-02\t-€42.10\n") == [-42.10]


def test_utf_8_is_read_as_that_even_where_cp1252_would_look_tidier(imp):
    name = "笆典醇击" * 3 + "笆典"
    table = (
        f"Status,Date,Description,Debit,Credit\nCleared,03/13/2026,{name},19.50,\n"
        'Cleared,03/15/2026,"PAYMENT, THANK YOU",,-120.00\nCleared,03/16/2026,OKRA DINER,33.00,\n'
    )
    imp(table, *EUR)
    assert imp.field("counterparty")[0] == name

"""Fees, rows that move no money, balance rows, and whose account a column holds."""

import pytest

EUR = ("--currency", "EUR")
WITH_FEES = {
    "a net column": "Date,Gross,Fee,Net\n2026-03-02,200.00,-6.00,194.00\n2026-03-03,-35,0,-35\n",
    "a fee alone": "Date,Amount,Fee\n2026-03-02,200.00,6.00\n2026-03-03,-35.00,0.00\n",
    "a negative fee": "Fecha;Importe;Comisión\n02.03.2026;200,00;-6,00\n03.03.2026;-34,00;-1,00\n",
    "two fees": "Date,Amount,Fee,Processing fee\n2026-03-02,200,4,2\n2026-03-03,-35,,\n",
    "a fee with tax on it": "created_utc,gross,fee,tax,net\n2026-03-02 09:00:00,200,5,1,194\n"
    "2026-03-03 09:00:00,-35,0,0,-35\n",
    "a fee in a row of its own": "Date,Money In,Money Out,Fee,Balance\n"
    "2026-03-02,200.00,,-6.00,194.00\n2026-03-03,,,-35.00,159.00\n",
    "fees that the balances show are included": "Date,Amount,Running Balance,Total fees\n"
    "2026-03-02,194.00,194.00,6.00\n2026-03-03,-35.00,159.00,1.00\n",
    "charges that the balances show come on top": "Date,Amount,Bank charges,Balance\n"
    "2026-03-02,200.00,6.00,194.00\n2026-03-03,-34.00,1.00,159.00\n",
    "net of tax": "Date,Gross,VAT,Net\n2026-03-02,194,34,160\n2026-03-03,-35,-5,-30\n",
    "a net with no gross": "Date,Gross,Fee,Net\n2026-03-02,200,6,194\n2026-03-03,,,-35\n",
    "debits and credits beside a gross": "Date,Gross,Fee,Debit,Credit\n2026-03-02,200,6,,194\n"
    "2026-03-03,-35,0,35,\n",
    "a fee in another currency": "Date,Amount,Fee,Fee currency\n2026-03-02,200,6,EUR\n"
    "2026-03-03,-35,2,USD\n",
    "a net with no signs": "Date,Amount,Fee,Net\n2026-03-02,200,6,194\n2026-03-03,-34,1,35\n",
    "a fee and its rate": "Date,Amount,Fee %,Fee\n2026-03-02,200,3,6\n2026-03-03,-35,0,0\n",
    "fees and their sum": "Date,Amount,Fees,Processing fee,Transaction fee\n2026-03-02,200,6,4,2\n"
    "2026-03-03,-35,,,\n",
    "a fee in two currencies": "Date,Amount,Fee (USD),Fee (EUR)\n2026-03-02,200,7,6\n"
    "2026-03-03,-35,,\n",
    "cents": "Date,Amount (cents),Fee (cents)\n2026-03-02,20000,600\n2026-03-03,-3500,0\n",
    "net in two columns": "Creation Date,Gross Credit,Net Debit (NC),Net Credit (NC),Commission\n"
    "2026-03-02,200.00,,194.00,6.00\n2026-03-03,,35.00,,\n",
}


@pytest.mark.parametrize("layout", WITH_FEES)
def test_a_line_is_what_the_account_moved_by(imp, layout):
    assert imp.moved(WITH_FEES[layout]) == [194, -35]


@pytest.mark.parametrize(
    "header",
    [
        "Amount,Exchange fee",
        "Amount (total),Amount (fee)",
        "Betrag,Bankgebühren",
        "amount,totalFees",
        "Amount,Payout fee",
    ],
)
def test_a_fee_that_may_be_included_is_asked_about(imp, header):
    table = f"Date,{header}\n2026-03-02,-50.00,2.00\n"
    assert [imp.moved(table, *option) for option in imp.advised(table)] == [[-50], [-52]]


@pytest.mark.parametrize("name", ["Net", "Billing amount", "Payout", "Amount after fees", "Total"])
def test_a_second_amount_that_nothing_explains_is_asked_about(imp, name):
    table = f"Date,Amount,{name}\n2026-03-02,-50.00,-48.00\n"
    assert [imp.moved(table, *option) for option in imp.advised(table)] == [[-50], [-48]]


def test_a_fee_and_a_net_of_unknown_names_are_known_by_their_sum(imp):
    table = "Date,Amount,Tasu,Laekus\n2026-03-02,200,6,194\n2026-03-03,-35,0,-35\n"
    assert imp.moved(table, *imp.advised(table)[1]) == [194, -35]


def test_the_advice_for_a_converted_amount_also_drops_the_foreign_currency(imp):
    table = "Date,Amount,Currency,Amount in EUR\n2026-03-02,-9,USD,-8\n2026-03-03,-5,EUR,-5\n"
    _, amount, currency = imp.advised(table)
    assert imp.moved(table, *amount, "--bank-column", currency[1]) == [-8, -5]
    assert imp.field("currency") == ["EUR", "EUR"]


@pytest.mark.parametrize("name", ["Kostenstelle", "Charge ID", "Payout batch", "Taxa de câmbio"])
def test_a_number_whose_name_only_resembles_a_fees_is_left_alone(imp, name):
    assert imp.moved(f"Date,Amount,{name}\n2026-03-02,-50.00,4711\n") == [-50]


@pytest.mark.parametrize(
    ("table", "amounts"),
    [
        ("Date,Amount,Tasu,Balance\n2026-03-02,9,0,9\n2026-03-03,-5,1,3\n", [9, -6]),
        (
            "Date,Product,Amount,Balance\n2026-03-02,Current,9,9\n2026-03-02,Savings,7,107\n"
            "2026-03-03,Current,-5,4\n2026-03-03,Savings,1,108\n",
            [9, 7, -5, 1],
        ),
        (
            "Date,Type,Amount,Balance\n2026-03-02,Pay,9,9\n2026-03-02,Hold,-7,9\n"
            "2026-03-03,Pay,-5,4\n2026-03-04,Pay,-1,3\n",
            [9, -5, -1],
        ),
    ],
    ids=["an unknown fee", "two accounts", "a type that moves no money"],
)
def test_balances_that_disagree_name_the_option_under_which_they_agree(imp, table, amounts):
    (option,) = imp.advised(table)
    assert imp.moved(table, *option) == amounts


def test_a_line_that_no_balance_covers_is_never_called_proved(imp):
    rows = "2026-03-02,-9,91\n2026-03-03,-1,90\n2026-03-04,-5,\n"
    printed = " ".join(imp.printed(f"Date,Amount,Balance\n{rows}", *EUR).split())
    assert "no balance covers rows 2, 4" in printed
    assert "proved" not in printed
    whole = f"Opening balance,100\nClosing balance,85\nDate,Amount,Balance\n{rows}"
    (statement,) = imp(whole, *EUR)["bank"]["files"][0]["statements"]
    assert (statement["proof"], statement["uncovered"]) == ("100.00 EUR + lines = 85.00 EUR", [])


HEAD, PAID = "Date,Description,Amount", "2026-03-02,Okra,-9.00"
UNBOOKED = {
    **{
        word: f"{HEAD},Status\n{PAID},Completed\n2026-03-03,Norda,-5.00,{word}\n"
        for word in ("Denied", "REVERTED", "Payment declined", "Ausstehend", "Refusé", "In sospeso")
    },
    "a memo": f"{HEAD},Status,Impact\n{PAID},Completed,Debit\n2026-03-03,Norda,-5,Completed,Memo\n",
    "a status under another name": f"{HEAD},Info\n{PAID},Umsatz gebucht\n"
    "2026-03-03,Norda,-5.00,Umsatz vorgemerkt\n",
    "a type": f"{HEAD},Type\n{PAID},Card\n2026-03-03,Norda,-5.00,Authorization\n",
    "a flag": f"{HEAD},Pending\n{PAID},false\n2026-03-03,Norda,-5.00,true\n",
    "a reason": f"{HEAD},decline_reason\n{PAID},\n2026-03-03,Norda,-5.00,NO_FUNDS\n",
    "a prefix": f"{HEAD}\n{PAID}\n2026-03-03,PENDING - Norda,-5.00\n",
    "a suffix": f"{HEAD}\n{PAID}\n2026-03-03,Norda (pending),-5.00\n",
    "a type with a prefix": f"{HEAD},Type\n{PAID},Card\n2026-03-03,Norda,-5.00,Declined: card\n",
    "a word for the balance": f"{HEAD},Balance\n{PAID},91.00\n2026-03-03,Norda,-5.00,Pending\n",
    "a header that mentions a status": f"{HEAD},Card result\n{PAID},Payment approved\n"
    "2026-03-03,Norda,-5.00,Rejected\n",
    "a phrase as the type": f"{HEAD},Type\n{PAID},Card\n2026-03-03,N,-5.00,Card payment declined\n",
    "a flag for settled rows": f"{HEAD},Settled\n{PAID},true\n2026-03-03,Norda,-5.00,false\n",
    "a tag on the name": f"Date,Payee,Amount\n{PAID}\n2026-03-03,Declined: Norda,-5.00\n",
    "a second description": f"{HEAD},Details\n{PAID},Card\n2026-03-03,Norda,-5.00,Pending\n",
    **{
        heading: f"{HEAD}\n{PAID}\n\n{heading}\n{HEAD}\n2026-03-03,Norda,-5.00\n"
        for heading in ("Pending transactions (1)", "Scheduled payments", "Declined transactions")
    },
    "a balance as the type": f"{HEAD},Type\n2026-03-01,,100.00,Opening balance\n{PAID},Card\n",
    "a balance in one word": f"{HEAD}\n{PAID}\n2026-03-02,S A L D O,91.00\n",
    "a section above": f"Pending transactions\n{HEAD}\n2026-03-03,Norda,-5.00\n\n"
    f"Posted transactions\n{HEAD}\n{PAID}\n",
    "a section below": f"{HEAD}\n{PAID}\nVorgemerkte Umsätze\n2026-03-03,Norda,-5.00\n",
    "another word for the date": f"{HEAD}\noffen,Norda,-5.00\n{PAID}\n",
    "a word for the date": f"{HEAD}\nReserverat,Norda,-5.00\n{PAID}\n",
    "a word for the date, with no header": f"Pending,Norda,-5.00\n{PAID}\n",
    "no date": f"{HEAD},State\n{PAID},COMPLETED\n,Norda,-5.00,PENDING\n,Norda,,DECLINED\n",
    "no booking date yet": "Transaction Date,Posted Date,Amount\n2026-03-03,,-5.00\n"
    "2026-03-01,2026-03-02,-9.00\n",
    "a balance that counts it": f"{HEAD},Status,Balance\n2026-03-01,Norda,-5.00,Pending,95.00\n"
    f"{PAID},Posted,86.00\n",
    "a dated balance": f"{HEAD}\n{PAID}\n2026-03-31,Solde au 31/03/2026,91.00\n",
    "a balance with a date in its label": f"{HEAD}\n{PAID}\nKontostand 31.03.2026,,91.00\n",
    "an available balance": f"{HEAD}\n{PAID}\n,Available balance,591.00\n",
}


@pytest.mark.parametrize("way", UNBOOKED)
def test_a_row_that_moved_no_money_is_not_booked(imp, way):
    assert imp.moved(UNBOOKED[way]) == [-9]


@pytest.mark.parametrize(
    "table",
    [
        f"{HEAD},Receipt\n{PAID},Pending\n",
        f"{HEAD},Type\n{PAID},Draft\n",
        f"{HEAD},State\n{PAID},NY\n",
        f"{HEAD},Status\n{PAID},Approved\n",
        f"{HEAD}\n2026-03-02,Declined - fee,-9.00\n",
        f"{HEAD}\n2026-03-02,Übertrag,-9.00\n",
        f"{HEAD},Type\n{PAID},Scheduled payment\n",
        f"{HEAD},Type\n2026-03-02,,-9.00,Balance\n",
        f"{HEAD},Status\n{PAID},Partially Refunded\n",
        f"{HEAD}\n2026-03-02,Balance of invoice 7,-9.00\n",
        "Date,Name,Memo,Amount\n2026-03-02,Okra,Saldo 2026,-9.00\n",
    ],
)
def test_a_payment_whose_words_only_resemble_those_is_booked(imp, table):
    assert imp.moved(table) == [-9]


@pytest.mark.parametrize(
    "table",
    [
        f"{HEAD}\n{PAID}\n2026-03-03,NEW BALANCE,-5.00\n2026-03-04,Ulm,-1.00\n",
        f"{HEAD},Balance\n{PAID},91\n2026-03-03,Okra,-5.00,86\n2026-03-04,NEW BALANCE,-1.00,85\n",
    ],
    ids=["between lines", "with another balance"],
)
def test_a_shop_that_is_named_like_a_balance_is_paid(imp, table):
    assert imp.moved(table) == [-9, -5, -1]


@pytest.mark.parametrize(
    ("header", "paid", "other"),
    [("Zahlungsstatus", "S", "F"), ("Outcome", "Success", "No funds"), ("Status", "Paid", "Open")],
)
def test_a_status_that_may_mean_no_payment_is_asked_about(imp, header, paid, other):
    table = f"{HEAD},{header}\n2026-03-01,Norda,-5.00,{other}\n{PAID},{paid}\n"
    void = imp.advised(table)[1]
    assert imp.moved(table, *void, "--bank-word", f"{paid}=booked") == [-9]


@pytest.mark.parametrize(
    "table",
    [
        f"{HEAD}\n{PAID}\n,Cancelled payment,\n2026-03-03,Norda,-5.00\n",
        f"{HEAD},Merchant state\n{PAID},OK\n2026-03-03,Norda,-5.00,CA\n",
        f"{HEAD}\n{PAID}\n2026-03-03,Norda,-5.00\n2026-03-31,Total,-14.00\n",
    ],
    ids=["the rest of a description", "a place", "a dated total"],
)
def test_only_and_all_the_payments_are_read(imp, table):
    assert imp.moved(table) == [-9, -5]


def test_a_firm_called_total_is_paid(imp):
    assert imp.moved(f"{HEAD}\n{PAID}\n{PAID}\n2026-03-31,Total,-14.00\n") == [-9, -9, -14]


@pytest.mark.parametrize("row", ["Date,Credit,Debit", "Currency: USD"])
def test_a_second_table_of_another_shape_is_refused(imp, row):
    table = f"Currency: EUR\nDate,Debit,Credit\n2026-03-02,9.00,\n{row}\n2026-03-03,5.00,\n"
    assert "row 4: a table with" in imp.refusal(table)


def test_an_unknown_status_is_explained_word_by_word_and_can_be_saved(imp):
    table = f"{HEAD},Status\n{PAID},Posted\n2026-03-03,Norda,-5.00,Bounced\n"
    booked, void, _ = imp.advised(table)
    saved = imp.folder / "options.yaml"
    assert imp.moved(table, *booked) == [-9, -5]
    assert imp.moved(table, *void, "--save-options", saved) == [-9]
    assert imp.moved(table, "--options", saved) == [-9]


@pytest.mark.parametrize(
    "table",
    [
        "Balance at end of period,,,91.00\nDate,Label,Debit,Credit\n2026-03-02,Okra,-9.00,\n"
        "Balance at start of period,,,100.00\n",
        f"{HEAD}\n{PAID}\nSolde en début de période,100.00\nSolde en fin de période,91.00\n",
        f"{HEAD}\n2026-03-01,Opening balance as of 1 March,100.00\n{PAID}\n"
        "2026-03-31,Saldo final al 31/03/2026,91.00\n",
    ],
)
def test_balances_in_headings_and_footers_prove_the_lines(imp, table):
    assert "proved: 100.00 EUR + lines = 91.00 EUR" in " ".join(imp.printed(table, *EUR).split())
    assert "1.00 EUR is unexplained" in imp.refusal(table.replace("91.00", "92.00"), *EUR)


@pytest.mark.parametrize(
    "rows",
    [
        ["2026-03-02,Okra,-9.00,rent,March", "2026-03-03,Norda,5.00,x", "2026-03-04,Ulm,-1.00,y"],
        ["2026-03-02,Okra,-9.00", "2026-03-03,Norda,5.00,x", "2026-03-04,Ulm,-1.00,y"],
        ["2026-03-02,Okra,-9.00,x", "2026-03-03,Norda,5.00,x,more", "2026-03-04,Ulm,-1.00,y"],
        ["Printed,2026-04-01,", "2026-03-02,Okra,-9.00", "2026-03-03,N,5.00", "2026-03-04,U,-1.00"],
    ],
)
def test_with_no_header_every_payment_is_read_whatever_its_width(imp, rows):
    assert imp.moved("\n".join(rows) + "\n") == [-9, 5, -1]


@pytest.mark.parametrize(
    "first",
    [
        "2026-03-02,Okra, Inc,-9.00",
        "2026-02-30,Okra,-9.00",
        "2026-03-02,Okra,-1,900.00",
        ",Okra,-9",
    ],
)
def test_with_no_header_a_faulty_first_row_is_refused_and_not_dropped(imp, first):
    table = f"{first}\n2026-03-03,Norda,5.00\n2026-03-04,Ulm,-1.00\n"
    assert "row 1" in imp.refusal(table, *EUR)


ONE, TWO, OURS = "DE00100000000000000011", "DE00100000000000000022", "NL00BANK0000000001"
PARTIES = {
    "the account that never changes": f"Rekening;Datum;Naam;Konto;Bedrag\n{OURS};2026-03-02;Okra;"
    f"{ONE};-9\n{OURS};2026-03-03;Norda;{TWO};5\n",
    "an account beside the name": f"Date,Name,Account,Amount\n2026-03-02,Okra,{ONE},-9\n"
    f"2026-03-03,Norda,{TWO},5\n",
    "an account with its bank": f"Kontonummer;BLZ;Datum;Name;Betrag\n{ONE};1;2026-03-02;Okra;-9\n"
    f"{TWO};2;2026-03-03;Norda;5\n",
    "one balance for all": f"Account,Date,Name,Amount,Balance\n{ONE},2026-03-02,Okra,-9,1\n"
    f"{TWO},2026-03-03,Norda,5,6\n",
    "the holder first": "Nom;Date;Montant;Nom de la contrepartie\nNous SA;2026-03-02;-9;Okra\n"
    "Nous SA;2026-03-03;5;Norda\n",
    "the holder alone": f"Compte;Nom;Date;Libellé;Montant\n{OURS};Nous SA;2026-03-02;Okra;-9\n"
    f"{OURS};Nous SA;2026-03-03;Norda;5\n",
    "the holder beside both sides": "Date,Name,Payer,Payee,Amount\n2026-03-02,Us,Us,Okra,-9\n"
    "2026-03-03,Us,Norda,Us,5\n",
    "an IBAN as the counterparty": f"Date,Counterparty,Name,Amount\n2026-03-02,{ONE},Okra,-9\n"
    f"2026-03-03,{TWO},Norda,5\n",
    "account numbers as payer and payee": f"Date,Sender,Recipient,Text,Amount\n"
    f"2026-03-02,{OURS},,Okra,-9\n2026-03-03,,{OURS},Norda,5\n",
    "two roles in one header": "Datum;Empfänger / Absender;Text;Betrag\n2026-03-02;Okra;a;-9\n"
    "2026-03-03;Norda;b;5\n",
    "IBANs in small letters": f"Date,Counterparty,Name,Amount\n2026-03-02,{ONE.lower()},Okra,-9\n"
    f"2026-03-03,{TWO.lower()},Norda,5\n",
    "a column of names that is empty": "Date,Name,Text,Amount\n2026-03-02,,Okra,-9\n"
    "2026-03-03,,Norda,5\n",
    "an IBAN before the name": f"Date,Counterparty,Amount\n2026-03-02,{ONE} Okra,-9\n"
    f"2026-03-03,{TWO} Norda,5\n",
    "IBANs, and names under an unknown header": f"Data;Kontrahent;Opis strony;Kwota\n"
    f"2026-03-02;{ONE};Okra;-9\n2026-03-03;{TWO};Norda;5\n",
    "from and to": "Date,From,To,Amount\n2026-03-02,Us,Okra,-9\n2026-03-03,Norda,Us,5\n",
    "the holder as the customer": f"Cliente;Cuenta;Fecha;Concepto;Importe\n"
    f"Nos;{OURS};2026-03-02;Okra;-9\nNos;{OURS};2026-03-03;Norda;5\n",
    "IBANs with no header": "2026-03-02,BE00 0000 0000 0011,Okra,Rent,-9.00\n"
    "2026-03-03,BE00 0000 0000 0022,Norda,Rent,5.00\n",
}


@pytest.mark.parametrize("layout", PARTIES)
def test_the_holder_and_the_other_party_are_told_apart(imp, layout):
    assert imp.moved(PARTIES[layout]) == [-9, 5]
    assert imp.field("counterparty") == ["Okra", "Norda"]
    assert set(imp.field("account")) in ({OURS}, {"bank"})


def test_the_holders_own_accounts_stay_apart(imp):
    rows = "1,2026-03-02,Okra,-9\n1,2026-03-03,Norda,5\n2,2026-03-03,Okra,-1\n"
    imp.moved(f"Account,Date,Name,Amount\n{rows}")
    assert imp.field("account") == ["1", "1", "2"]


def test_a_statements_headings_may_name_its_accounts(imp):
    imp.moved(f"Account 111\n{HEAD}\n{PAID}\n\nAccount 222\n{HEAD}\n{PAID}\n")
    assert imp.field("account") == ["Account 111", "Account 222"]


def test_a_payer_who_never_changes_while_money_goes_both_ways_is_the_holder(imp):
    rows = "2026-03-02,Us,Okra,-9\n2026-03-03,Us,Norda,5\n2026-03-04,Us,Ulm,-1\n"
    imp.moved(f"Date,Payer,Payee,Amount\n{rows}")
    assert imp.field("counterparty") == ["Okra", "Norda", "Ulm"]


def test_one_name_on_every_line_is_pointed_out(imp):
    table = "Date,Name,Text,Amount\n2026-03-02,Us,Okra,-9\n2026-03-03,Us,Norda,-5\n"
    assert "if that is you, pass --bank-column counterparty=" in " ".join(
        imp.printed(table, *EUR).split()
    )
    imp.moved(table, "--bank-column", "counterparty=")
    assert imp.field("counterparty") == ["Okra", "Norda"]


def test_accounts_that_could_be_anyones_are_asked_about(imp):
    table = "Account,Date,Name,Amount\n1,2026-03-02,A,-9\n2,2026-03-03,B,5\n3,2026-03-03,C,-1\n"
    theirs, ours = imp.advised(table)
    imp.moved(table, *theirs)
    assert imp.field("account") == ["bank"] * 3
    imp.moved(table, *ours)
    assert imp.field("account") == ["1", "2", "3"]


def test_the_holder_never_stands_in_for_a_missing_payee(imp):
    imp.moved("Date,Payer,Payee,Amount\n2026-03-02,Us,,-9\n2026-03-03,Norda,Us,5\n")
    assert imp.field("counterparty") == ["", "Norda"]


@pytest.mark.parametrize(
    "table",
    [
        "2026-03-02,4001,Okra,n/a\n2026-03-03,4001,Norda,5.00\n2026-03-04,4001,Ulm,-1.00\n",
        "2026-03-02,Okra,n/a\n2026-03-03,Norda,5.00\n",
    ],
)
def test_with_no_header_a_faulty_amount_is_refused_and_no_other_number_takes_its_place(imp, table):
    assert "'n/a' is not an amount" in imp.refusal(table, *EUR)


def test_a_fee_does_not_stand_in_for_a_missing_amount(imp):
    assert "no amount" in imp.refusal("Date,Amount,Fee\n2026-03-02,,4.00\n", *EUR)


def test_the_holder_never_stands_in_for_a_blank_counterparty(imp):
    imp.moved("Naam,Datum,Bedrag,Naam tegenpartij\nWij,2026-03-02,-9,\nWij,2026-03-03,-1,\n")
    assert imp.field("counterparty") == ["", ""]


def test_a_column_that_never_changes_does_not_describe_the_lines(imp):
    imp.moved("Date,Zone,Amount\n2026-03-02,CET,-9\n2026-03-03,CET,-1\n")
    assert imp.field("counterparty") == ["", ""]


@pytest.mark.parametrize(
    "table",
    [
        "Date,Text,Amount,Remarks\n2026-03-02,Card,-9,seen\n,Okra,,seen\n",
        "Text 2,Date,Amount,Text 1,Text\nOkra,2026-03-02,-9,Card,\n",
    ],
    ids=["in two rows, beside an unread column", "in numbered columns"],
)
def test_a_description_in_parts_is_read_whole_and_in_order(imp, table):
    imp.moved(table)
    assert imp.field("counterparty") == ["Card Okra"]

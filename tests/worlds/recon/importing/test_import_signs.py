import pytest

CHARGES_POSITIVE = {
    "a payment that is thanked for": """Date,Description,Amount
2026-03-02,OKRA BOOKS,42.10
2026-03-03,NORDA TAXI,18.00
2026-03-04,ONLINE PAYMENT - THANK YOU,-50.00
""",
    "a payment in French": """Date;Libellé;Montant
02.03.2026;Librairie Okra;42,10
03.03.2026;Taxi Norda;18,00
04.03.2026;PAIEMENT REÇU - MERCI;-50,00
""",
    "a payment in German": """Datum;Beschreibung;Betrag
02.03.2026;OKRA BUCH;42,10
03.03.2026;NORDA TAXI;18,00
04.03.2026;ZAHLUNG/ÜBERWEISUNG ERHALTEN BESTEN DANK;-50,00
""",
    "purchases and payments by type": """Transaction Date,Merchant,Type,Amount (EUR)
2026-03-02,Okra Books,Purchase,42.10
2026-03-03,Norda Taxi,Purchase,18.00
2026-03-04,Ach Deposit,Payment,-50.00
""",
    "debits and credits with no header": """2026-03-02,DEBIT,Okra Books,42.10
2026-03-03,DEBIT,Norda Taxi,18.00
2026-03-04,CREDIT,Transfer,-50.00
""",
    "a named direction": """Date,Name,Amount,Debit/Credit
2026-03-02,Okra,42.10,D
2026-03-03,Norda,18.00,D
2026-03-04,Bank,-50.00,C
""",
    "a balance below nothing": """Date,Description,Amount,Balance
2026-03-02,Okra,42.10,-142.10
2026-03-03,Norda,18.00,-160.10
2026-03-04,Bank,-50.00,-110.10
""",
    "a balance of what is left to spend": """Date,Description,Amount,Balance
2026-03-02,Okra,42.10,957.90
2026-03-03,Norda,18.00,939.90
2026-03-04,Bank,-50.00,989.90
""",
    "a balance of what is owed": """Date,Description,Amount,Balance
2026-03-02,Okra,42.10,142.10
2026-03-03,Norda,18.00,160.10
2026-03-04,Payment - thank you,-50.00,110.10
""",
    "stated balances of what is owed": """Previous balance,100.00
Closing balance,110.10
Date,Description,Amount
2026-03-02,Okra,42.10
2026-03-03,Norda,18.00
2026-03-04,Payment received,-50.00
""",
    "negative credits": """Date,Description,Debit,Credit
2026-03-02,Okra,42.10,
2026-03-03,Norda,18.00,
2026-03-04,Bank,,-50.00
""",
    "two columns and what is owed": """Date,Card No.,Description,Debit,Credit,Balance
2026-03-02,1234,Okra,42.10,,142.10
2026-03-03,1234,Norda,18.00,,160.10
2026-03-04,1234,Bank,,50.00,110.10
""",
    "a mark on credits in its own column": """Date,Description,Amount,
2026-03-02,Okra,42.10,
2026-03-03,Norda,18.00,
2026-03-04,Bank,50.00,CR
""",
    "a mark on negative credits": """Date,Description,Amount,Ind
2026-03-02,Okra,42.10,
2026-03-03,Norda,18.00,
2026-03-04,Bank,-50.00,CR
""",
    "a mark on debits only": """Datum;Text;Betrag;S/H
02.03.2026;Okra;42,10;S
03.03.2026;Norda;18,00;S
04.03.2026;Bank;50,00;
""",
    "a plus on credits only": """Date,Description,Amount
2026-03-02,Okra,€42.10
2026-03-03,Norda,€18.00
2026-03-04,Bank,+ €50.00
""",
    "a payment under headers that are unknown": """Date,Kirjeldus,Amount
2026-03-02,Okra,42.10
2026-03-03,Norda,18.00
2026-03-04,Payment - thank you,-50.00
""",
    "two columns with no header, and what is owed": """2026-03-02,Okra,42.10,,142.10
2026-03-03,Norda,18.00,,160.10
2026-03-04,PAYMENT - THANK YOU,,50.00,110.10
""",
    "charges and credits": """Date,Description,Charges,Credits
2026-03-02,Okra,42.10,
2026-03-03,Norda,18.00,
2026-03-04,Bank,,50.00
""",
    "a payment in Finnish": """Date,Description,Amount
2026-03-02,Okra,42.10
2026-03-03,Norda,18.00
2026-03-04,Maksu - kiitos,-50.00
""",
    "a balance of unknown name": """Date,Description,Amount,Jääk
2026-03-02,Okra,42.10,957.90
2026-03-03,Norda,18.00,939.90
2026-03-04,Bank,-50.00,989.90
""",
    "headings": """Withdrawals and other debits
Date,Description,Amount
2026-03-02,Okra,42.10
2026-03-03,Norda,18.00
Deposits and other credits
2026-03-04,Bank,50.00
""",
    "Turkish marks": """Tarih;Aciklama;Tutar;B/A
02.03.2026;Okra;42,10;Borç
03.03.2026;Norda;18,00;Borç
04.03.2026;Banka;50,00;Alacak
""",
    "OFX with types": "<OFX><CCSTMTRS><CURDEF>EUR"
    + "".join(
        f"<STMTTRN><TRNTYPE>{kind}<DTPOSTED>20260302<TRNAMT>{amount}</STMTTRN>"
        for kind, amount in (("DEBIT", "42.10"), ("DEBIT", "18.00"), ("CREDIT", "-50.00"))
    )
    + "</CCSTMTRS></OFX>",
}


@pytest.mark.parametrize("evidence", CHARGES_POSITIVE)
def test_a_cards_charges_are_money_out_where_the_file_shows_it(imp, evidence):
    assert imp.moved(CHARGES_POSITIVE[evidence]) == [-42.10, -18, 50]


CHARGES = "2026-03-02,Okra,42.10\n2026-03-03,Norda,18.00\n2026-03-04,"
NO_EVIDENCE = {
    **{
        text: f"Date,Description,Amount\n{CHARGES}{text},-50.00\n"
        for text in ("Lastschrift", "Inbetalning", "Online transfer from account ending in 1234")
    },
    **{
        title: f"{title}\nDate,Description,Amount\n{CHARGES}Okra,-50.00\n"
        for title in ("Visa Platinum", "Credit limit,5000.00")
    },
    "a column of charges": f"Date,Description,Charge\n{CHARGES}Okra,-50.00\n",
    "a column of cards": "Date,Card Member,Description,Amount\n2026-03-02,Sam,Okra,42.10\n"
    "2026-03-03,Sam,Norda,18.00\n2026-03-04,Sam,Okra,-50.00\n",
    "masked numbers": "2026-03-02,4000********0001,Okra,42.10\n"
    "2026-03-03,4000********0001,Norda,18.00\n2026-03-04,4000********0001,Okra,-50.00\n",
    "a title": "Kreditkarte Gold\nDatum;Text;Betrag\n02.03.2026;Okra;42,10\n"
    "03.03.2026;Norda;18,00\n04.03.2026;Okra;-50,00\n",
    "merchants": "Date,Merchant,Amount\n2026-03-02,Okra,42.10\n2026-03-03,Norda,18.00\n"
    "2026-03-04,Okra,-50.00\n",
    "a till's capitals": "Date,Description,Amount\n2026-03-02,OKRA 12 LEEDS,42.10\n"
    "2026-03-03,NORDA TAXI,18.00\n2026-03-04,OKRA 12 LEEDS,-50.00\n",
    "only payments are negative": "Date,Description,Type,Amount\n2026-03-02,Okra,Charge,42.10\n"
    "2026-03-03,Norda,Charge,18.00\n2026-03-04,Online,Payment,-50.00\n",
    "a direct debit that names nobody": "Date,Description,Amount\n2026-03-02,Okra,42.10\n"
    "2026-03-03,Norda,18.00\n2026-03-04,Direct debit payment,-50.00\n",
    "a payment that names nobody, beside balances": "Date,Description,Amount,Balance\n"
    "2026-03-02,Okra,42.10,142.10\n2026-03-03,Norda,18.00,160.10\n"
    "2026-03-04,Online payment,-50.00,110.10\n",
    "a balance that may be owed": "Date,Tarjeta,Amount,Balance\n2026-03-02,1234,42.10,142.10\n"
    "2026-03-03,1234,18.00,160.10\n2026-03-04,1234,-50.00,110.10\n",
}


@pytest.mark.parametrize("cue", NO_EVIDENCE)
def test_signs_that_only_look_like_a_cards_stop_the_import_and_either_answer_works(imp, cue):
    out, in_ = imp.advised(NO_EVIDENCE[cue])
    assert imp.moved(NO_EVIDENCE[cue], *out) == [-42.10, -18, 50]
    assert imp.moved(NO_EVIDENCE[cue], *in_) == [42.10, 18, -50]


AS_WRITTEN = {
    "a card with the holder's signs": (
        "Date,Card,Description,Type,Amount\n2026-03-02,1,OKRA,Sale,-9.00\n"
        "2026-03-03,1,Payment Thank You,Payment,50.00\n2026-03-04,1,OKRA,Return,4.00\n",
        [-9, 50, 4],
    ),
    "receipts, and a card paid off": (
        "Date,Description,Amount\n2026-03-02,DEPOSIT,90.00\n2026-03-03,WIRE FROM OKRA,80.00\n"
        "2026-03-04,CARD AUTOPAY PAYMENT,-50.00\n",
        [90, 80, -50],
    ),
    "a deposit that was paid": (
        "Date,Name,Kind,Amount\n2026-03-02,Okra,Sales,90.00\n2026-03-03,Okra,Sales,80.00\n"
        "2026-03-04,Landlord,Deposit,-50.00\n",
        [90, 80, -50],
    ),
    "a supplier's thanks among receipts": (
        "Date,Name,Memo,Amount\n2026-03-02,Okra,Rent,90.00\n2026-03-03,Ulm,Rent,80.00\n"
        "2026-03-04,Norda Gas,Payment - thank you,-50.00\n",
        [90, 80, -50],
    ),
    "a card paid off from wages": (
        "Date,Description,Amount\n2026-03-02,Payroll,90.00\n2026-03-03,Interest payment,1.00\n"
        "2026-03-04,Payment thank you,-50.00\n",
        [90, 1, -50],
    ),
    "customers' debit cards": (
        "Date,Name,Card type,Type,Amount,Net\n2026-03-02,Okra,Debit,Purchase,9.00,9.00\n"
        "2026-03-03,Norda,Credit,Purchase,8.00,8.00\n",
        [9, 8],
    ),
    "a credit that the balance shows was taken back": (
        "Date,Debit,Credit,Balance\n2026-03-02,9.00,,91.00\n2026-03-03,,-5.00,86.00\n"
        "2026-03-04,1.00,,85.00\n",
        [-9, -5, -1],
    ),
    "a reversed debit among marks": (
        "Date,Amount,D/C\n2026-03-02,9.00,D\n2026-03-02,3.00,D\n2026-03-03,-9.00,D\n"
        "2026-03-04,5.00,C\n",
        [-9, -3, 9, 5],
    ),
}


@pytest.mark.parametrize("case", AS_WRITTEN)
def test_what_only_resembles_a_card_keeps_its_signs(imp, case):
    table, amounts = AS_WRITTEN[case]
    assert imp.moved(table) == amounts


def test_money_out_stays_positive_in_a_month_with_more_credits_than_charges(imp):
    table = "Date,Amount\n2026-03-02,5.00\n2026-03-03,-7.00\n2026-03-04,-9.00\n"
    assert imp.moved(table, "--bank-column", "out=Amount") == [-5, 7, 9]


def test_a_credit_mark_holds_in_a_column_named_as_money_out(imp):
    table = "Date,Amount\n2026-03-02,5.00\n2026-03-03,7.00 CR\n"
    assert imp.moved(table, "--bank-column", "out=Amount") == [-5, 7]


def test_an_unknown_type_is_asked_for_and_never_read_as_money_in(imp):
    table = "Date,Type,Amount\n2026-03-02,Debit,5.00\n2026-03-03,Service fee,2.00\n"
    _, out = imp.advised(table)
    assert imp.moved(table, *out) == [-5, -2]


def test_amounts_without_signs_are_not_excused_from_their_balances(imp):
    table = (
        "Date,Art,Amount,Balance\n2026-03-02,UT,5.00,95.00\n2026-03-03,INN,9.00,104.00\n"
        "2026-03-04,UT,2.00,102.00\n"
    )
    assert imp.advised(table) == [["--bank-column", "direction=COLUMN"]]
    words = ("--bank-word", "UT=out", "--bank-word", "INN=in")
    assert imp.moved(table, "--bank-column", "direction=Art", *words) == [-5, 9, -2]


def test_debits_that_raise_the_balance_are_asked_about(imp):
    table = "Date,Debit,Credit,Balance\n2026-03-02,9.00,,19.00\n2026-03-03,,5.00,14.00\n"
    in_, out, owed = imp.advised(table)
    assert imp.moved(table, *in_, *out) == [9, -5]
    assert imp.moved(table, *owed) == [-9, 5]


def test_marks_that_only_their_header_explains_are_asked_for(imp):
    table = "Date,Amount,B/A\n2026-03-02,9.00,B\n2026-03-03,5.00,A\n"
    assert imp.advised(table) == [["--bank-word", "B=in"], ["--bank-word", "B=out"]]
    assert imp.moved(table, "--bank-word", "B=out", "--bank-word", "A=in") == [-9, 5]


@pytest.mark.parametrize(
    "table",
    [
        "2026-03-02,Okra,9.00,\n2026-03-03,Norda,,5.00\n",
        "Date,Text,Charges,Payments\n2026-03-02,Okra,9.00,\n2026-03-03,Norda,,5.00\n",
        "Date,Text,Amount,Other\n2026-03-02,Okra,9.00,\n2026-03-03,Norda,,5.00\n",
    ],
    ids=["no header", "both named as money out", "one named"],
)
def test_two_columns_that_nothing_tells_apart_are_asked_about(imp, table):
    out, in_, *_ = imp.advised(table)
    assert imp.moved(table, *out, *in_) == [-9, 5]


def test_amounts_that_are_mostly_positive_for_no_known_reason_get_a_note(imp):
    table = "Date,Name,Amount\n" + "2026-03-02,Okra,9.00\n" * 3 + "2026-03-03,Norda,-5.00\n"
    assert "--bank-column out=3" in " ".join(imp.printed(table, "--currency", "EUR").split())


def test_a_card_with_as_many_payments_as_charges_is_asked_about(imp):
    table = "Date,Description,Amount\n2026-03-02,Okra,42.10\n2026-03-15,Payment,-50.00\n"
    assert imp.moved(table, *imp.advised(table)[0]) == [-42.10, 50]


@pytest.mark.parametrize(
    ("header", "out", "in_"), [("Type", "ACH Debit", "ACH Credit"), ("Is debit", "true", "false")]
)
def test_amounts_with_no_signs_are_not_all_money_in_if_a_column_may_tell(imp, header, out, in_):
    table = f"Date,Amount,{header}\n2026-03-02,9.00,{out}\n2026-03-03,5.00,{in_}\n"
    _, advice = imp.advised(table)
    assert imp.moved(table, *advice, "--bank-word", f"{in_}=in") == [-9, 5]

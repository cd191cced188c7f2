import io
import json
import os
import re
import zipfile
from pathlib import Path

import pytest

from mayday.cli import importing
from mayday.worlds.recon.importing import archive, body, files, reading

PUBLIC = Path(
    os.environ.get("STATEMENTS_DIR") or Path(__file__).parents[4] / "../shared/statements"
)
MANIFEST = json.loads((PUBLIC / "manifest.json").read_text()) if PUBLIC.exists() else []

CAMT = """<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt>
<Acct><Id><IBAN>NL01</IBAN></Id><Ccy>EUR</Ccy></Acct>
<Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp>
<Amt Ccy="EUR">10.00</Amt><CdtDbtInd>DBIT</CdtDbtInd></Bal>
<Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
<Amt Ccy="EUR">60.00</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>
<Ntry><Amt Ccy="EUR">100.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts>
<BookgDt><DtTm>2026-03-01T00:30:00+02:00</DtTm></BookgDt><NtryDtls>
<TxDtls><Amt Ccy="EUR">40.00</Amt></TxDtls><TxDtls><Amt Ccy="EUR">60.00</Amt></TxDtls>
</NtryDtls></Ntry>
<Ntry><Amt Ccy="EUR">30.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><RvslInd>true</RvslInd>
<Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>2026-03-02</Dt></BookgDt><NtryDtls><TxDtls>
<Refs><EndToEndId>INV-7</EndToEndId></Refs><RltdPties><Dbtr><Pty><Nm>Norda</Nm></Pty></Dbtr>
<Cdtr><Pty><Nm>Ourselves</Nm></Pty></Cdtr></RltdPties></TxDtls></NtryDtls></Ntry>
</Stmt></BkToCstmrStmt></Document>
"""
MT940 = """:20:MARCH
:25:NL01
:28C:1/1
:60F:D260228EUR10,00
:61:2602280301C100,NTRFNONREF
:61:260302RC30,00NRTINONREF
:86:/EREF/INV-7/NAME/Nor
da/REMI/returned
:62F:C260302EUR60,00
-
"""
OFX = """OFXHEADER:100
ENCODING:USASCII

<OFX><STMTRS><CURDEF>EUR<BANKACCTFROM><ACCTID>NL01</BANKACCTFROM><BANKTRANLIST>
<STMTTRN><DTPOSTED>20260301003000[+2:EET]<TRNAMT>+100,00<FITID>1<NAME>Café &amp; Co<MEMO></STMTTRN>
<STMTTRN><DTPOSTED>20260302<TRNAMT>-30.00<FITID>2<REFNUM>INV-7<NAME>Norda</STMTTRN>
</BANKTRANLIST></STMTRS></OFX>
"""
BAI2 = """01,1,2,260303,0800,1,,,2/
02,2,1,1,260301,,EUR,2/
03,NL01,,010,-1000,,,/
88,015,9000,,/ 16,165,10000,S,10000,0,0,B1,,/
49,18000,4/
98,18000,1,6/
02,2,1,1,260302,,EUR,2/
03,NL01,,010,9000,,,015,6000,,/
16,451,3000,V,260302,,B2,INV-7/
88,Norda
49,18000,4/
98,18000,1,6/
99,36000,2,14/
"""
FILES = {"CAMT.053": CAMT, "MT940": MT940, "OFX": OFX, "BAI2": BAI2}


@pytest.mark.skipif(not MANIFEST, reason="the public statements are not on this machine")
@pytest.mark.parametrize("known", MANIFEST, ids=lambda known: known["file"])
def test_a_public_statement_gives_the_count_and_net_of_its_manifest(imp, known):
    bank = imp((PUBLIC / known["file"]).read_bytes(), "--currency", known["currency"])["bank"]
    assert bank["lines"] == known["transactions"]
    assert bank["net_minor"] == {known["currency"]: known["net_minor"]}


@pytest.mark.parametrize("kind", FILES)
def test_each_format_keeps_batches_whole_reversals_out_and_local_dates(imp, kind):
    (file,) = imp(FILES[kind].encode("cp1252"))["bank"]["files"]
    assert file["format"] == kind
    assert imp.field("amount_minor") == [10000, -3000]
    assert imp.field("date") == ["2026-03-01", "2026-03-02"]
    assert [imp.lines[1][name] for name in ("account", "counterparty", "reference")] == [
        "NL01",
        "Norda",
        "INV-7",
    ]
    assert all(bool(statement["proof"]) == (kind != "OFX") for statement in file["statements"])


@pytest.mark.parametrize("kind", FILES)
def test_a_file_cut_anywhere_is_refused(imp, kind):
    whole = FILES[kind].rstrip("-/\n").removesuffix(",2,14").removesuffix("0,00")
    for size in range(5, len(whole), len(whole) // 30):
        assert imp.refusal(whole[:size], "--currency", "EUR")
    assert "truncated" in imp.refusal(whole[: whole.rindex("\n")])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CAMT.replace(">30.00", ">31.00"), "1.00 EUR is unexplained"),
        (MT940.replace("RC30", "C30"), "-60.00 EUR is unexplained"),
        (MT940.replace("RC30,00", "??"), "line 6: "),
        (BAI2.replace("451,3000", "451,3001"), "record 12: unbalanced"),
        (BAI2.replace("16,451", "16,701"), "neither a credit nor a debit"),
        (OFX.replace("-30.00", "thirty"), "transaction 2: 'thirty' is not an amount"),
        (CAMT.replace("<Document", '<!DOCTYPE d [<!ENTITY e "x">]><Document'), "entities"),
        (CAMT.replace("<Document", "<!DOCTYPE d><Document"), "a DTD"),
        ('<?xml version="1.0"?><!DOCTYPE OFX [<!ENTITY e "x">]><OFX></OFX>', "entities"),
        (CAMT.replace("<Stmt>", "<Stmt>" + "<a>" * 50), "nested too deeply"),
        (CAMT.replace("BkToCstmrStmt", "CstmrCdtTrfInitn"), "XML that is no statement"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_statement_is_refused_with_its_cause(imp, content, cause):
    assert cause in imp.refusal(content)


def test_a_statement_is_no_ledger(imp):
    assert "a bank statement (MT940), not a ledger" in imp.refusal(CAMT, ledger=MT940)


def test_a_pending_entry_is_kept_but_not_counted(imp):
    pending = CAMT.replace("BOOK", "PDNG", 1).replace(
        "60.00</Amt><CdtDbtInd>CRDT", "40.00</Amt><CdtDbtInd>DBIT"
    )
    told = imp(pending)
    assert (told["bank"]["lines"], told["bank"]["unsettled"], told["answer_key"]["BLOCK"]) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize("again", FILES)
def test_the_same_statement_is_read_once_in_any_format(imp, again):
    assert imp(MT940, "--bank", imp.file("again", FILES[again]))["bank"]["lines"] == 2


def test_equal_lines_on_pages_that_follow_on_are_both_kept(imp):
    page = ":20:A\n:25:NL01\n:60M:C260301EUR{},\n:61:260301C5,NTRFNONREF\n:62M:C260301EUR{},\n"
    assert imp(page.format(0, 5) + page.format(5, 10))["bank"]["lines"] == 2


def test_an_account_swept_to_zero_still_shows_its_overlap(imp):
    day = ":61:2603{0:02d}C5,NTRFNONREF\n:61:2603{0:02d}D5,NTRFNONREF\n"
    page = ":20:A\n:25:NL01\n:60F:C260301EUR0,\n{}:62F:C260309EUR0,\n"
    pages = (page.format("".join(map(day.format, days))) for days in ((1, 2, 3), (2, 3, 4)))
    assert imp("".join(pages))["bank"]["lines"] == 8


def test_a_missing_extra_is_named(imp, monkeypatch):
    monkeypatch.setattr(importing, "find_spec", lambda name: None)
    assert "pip install 'mayday-recon[import]'" in imp.refusal(MT940)


def camt(kind, root, block):
    return CAMT.replace("053", kind).replace("BkToCstmrStmt", root).replace("Stmt>", f"{block}>")


REPORT = camt("052", "BkToCstmrAcctRpt", "Rpt")
NOTIFICATION = re.sub(
    "<Bal>.*</Bal>", "", camt("054", "BkToCstmrDbtCdtNtfctn", "Ntfctn"), flags=re.S
)


def zipped(**members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as made:
        for name, content in members.items():
            made.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize(("kind", "content"), [("CAMT.052", REPORT), ("CAMT.054", NOTIFICATION)])
def test_reports_and_notifications_are_read_like_statements(imp, kind, content):
    (file,) = imp(content)["bank"]["files"]
    assert imp.field("amount_minor") == [10000, -3000]
    assert (file["format"], bool(file["statements"][0]["proof"])) == (kind, kind == "CAMT.052")


def test_a_notification_adds_nothing_to_a_day_that_a_statement_proves(imp):
    itemized = NOTIFICATION.replace(">100.00", ">40.00")
    assert imp.moved(itemized, "--bank", imp.file("statement", CAMT)) == [100, -30]


def test_a_zip_is_read_file_by_file_and_says_what_it_passed_over(imp):
    april = ":20:A\n:25:NL01\n:60F:C260401EUR60,\n:61:260401C5,NTRFNONREF\n:62F:C260401EUR65,\n"
    members = {"b/april.sta": april, "a/march.xml": CAMT, "copy.pdf": "%PDF-1.7"}
    members |= {"__MACOSX/a/._march.xml": "\0\5", "readme.txt": "Your statements.\n"}
    first, second = imp(zipped(**members))["bank"]["files"]
    assert imp.field("amount_minor") == [10000, -3000, 500]
    assert (first["format"], second["path"].endswith("bank/b/april.sta")) == ("CAMT.053", True)
    assert first["notes"] == [
        "passed over copy.pdf, which is no statement",
        "passed over readme.txt, which is no statement",
    ]


BAD_ZIPS = {
    "two.xml: unbalanced": zipped(**{"one.xml": CAMT, "two.xml": CAMT.replace(">30.", ">31.")}),
    "two.xml: this is a web page": zipped(**{"one.xml": CAMT, "two.xml": "<html>"}),
    "a zip in a zip": zipped(inner=zipped(one=CAMT)),
    "this is a PDF": zipped(copy="%PDF-1.7"),
    "the zip is empty": zipped(),
    "truncated or damaged": zipped(one=CAMT)[:-30],
    "the limit is 1,000": zipped(**{str(number): "" for number in range(1001)}),
}


@pytest.mark.parametrize("cause", BAD_ZIPS)
def test_a_bad_zip_is_refused_with_its_cause(imp, cause):
    assert cause in imp.refusal(BAD_ZIPS[cause])


def test_a_zip_that_would_swell_is_refused(imp, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1 << 20)
    assert "more than the limit of 1 MiB" in imp.refusal(zipped(one=" " * (2 << 20)))


TABLE = "Date,Amount\n2026-03-01,100.00\n2026-03-02,-30.00\nTotal,70.00\n"


@pytest.mark.parametrize("content", [*FILES.values(), TABLE], ids=[*FILES, "CSV"])
def test_too_many_lines_are_refused_before_any_is_read(imp, monkeypatch, content):
    def limit(lines):
        for module in (reading, files, body):
            monkeypatch.setattr(module, "MAX_LINES", lines)

    limit(2)
    assert imp.moved(content) == [100, -30]
    limit(1)
    unreadable = re.sub(r"(?<=[+>C,])100(?=[.,]|00,S)", "x", content)
    assert unreadable != content
    assert "it has 2 lines; the limit is 1" in imp.refusal(unreadable)

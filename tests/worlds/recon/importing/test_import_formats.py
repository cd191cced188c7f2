import json
import os
from pathlib import Path

import pytest

from mayday.cli import importing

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

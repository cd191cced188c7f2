# The words by which `mayday import` knows a table. Case, accents, spaces and punctuation do not
# count. Where two columns could play one role, the name that stands earlier here wins.
columns:
  date: >-
    booking date, book date, booked, posting date, post date, posted date, date posted, buchungstag,
    buchungsdatum, date comptable, date de comptabilisation, fecha contable, data contabile,
    boekdatum, boekingsdatum, bokföringsdag, bokföringsdatum, data księgowania, completed date, date,
    gl date, entry date, transaction date, trans date, txn date, accounting date, journal date, datum,
    buchung, date opération, date d'opération, date de l'opération, écriture date, fecha,
    fecha operación, fecha de operación, data, data operazione, data movimento, data lançamento,
    data operacji, transactiedatum, transaktionsdatum, dato, päivämäärä, kirjauspäivä, tarih, дата,
    дата операции, 日付, 取引日, 日期, 交易日期, 거래일, 날짜, belegdatum, document date, effective date,
    value date, wertstellung, valutadatum, date de valeur, date valeur, fecha valor, data valuta,
    posted, day
  amount: >-
    amount, transaction amount, signed amount, net amount, betrag, umsatz, buchungsbetrag, montant,
    importe, monto, importo, bedrag, transactiebedrag, valor, montante, belopp, beløp, beløb, kwota,
    částka, määrä, tutar, сумма, 金額, 金额, 交易金额, 금액, net, value, amt, sum
  debit: >-
    debit, debits, debit amount, debit amt, amount debit, dr, soll, sollbetrag, umsatz soll, debe, débito, dare,
    debet, winien, дебет, 借方, 借方金額, 借方金额, 차변
  credit: >-
    credit, credits, credit amount, credit amt, amount credit, cr, haben, habenbetrag, umsatz haben, haber,
    crédito, avere, kredit, кредит, 貸方, 貸方金額, 贷方, 贷方金额, 대변
  in: >-
    money in, paid in, deposit, deposits, deposit amount, deposit amt, inflow, in, received,
    receipts, gutschrift, eingang, einnahmen, recettes, abono, abonos, ingresos, entrate, accrediti, entrada, bij, приход,
    入金, 入金額, お預り金額, 收入, 입금, 입금액
  out: >-
    money out, paid out, withdrawal, withdrawals, withdrawal amount, withdrawal amt, outflow, out,
    spent, payments, payment, belastung, lastschrift, ausgang, ausgaben, dépenses, cargo, cargos, gastos, uscite,
    addebiti, saída, af, расход, 出金, 出金額, お引出し金額, 支出, 출금, 출금액
  direction: >-
    debit/credit, credit/debit, dr/cr, cr/dr, d/c, c/d, credit debit indicator, soll/haben, s/h,
    soll/haben-kennzeichen, af bij, debet/credit, sens, direction, sign
  balance: >-
    balance, running balance, running bal, closing balance, account balance, saldo, kontostand,
    saldo nach buchung, solde, saldo na mutatie, saldo na trn, остаток, 残高, 余额, 잔액
  currency: >-
    currency, currency code, ccy, curr, cur, währung, waehrung, whg, wkz, devise, monnaie, monn,
    moneda, divisa, moeda, munt, valuta, waluta, валюта, 通貨, 币种, 통화
  account: >-
    account, account number, account no, account code, account id, gl account, ledger account,
    nominal code, bank account, account name, konto, kontonummer, sachkonto, auftragskonto,
    iban auftragskonto, compte, numéro de compte, compte num, produit, cuenta, conto, conta, rekening,
    rekeningnummer, счет, 勘定科目, 科目
  counterparty: >-
    counterparty, counterparty name, party, payee/payer, payer/payee, name, vendor, supplier,
    customer, customer/vendor, contact, merchant, partner, partner name, auftraggeber/empfänger,
    begünstigter/zahlungspflichtiger, beguenstigter/zahlungspflichtiger, name zahlungsbeteiligter,
    geschäftspartner, gegenpartei, tiers, contrepartie, nom, contraparte, nombre, proveedor, cliente,
    controparte, nome, tegenpartij, naam, naam tegenpartij, naam / omschrijving, motpart, kontrahent,
    контрагент, 取引先, 对方户名, 거래처
  payer: >-
    payer, payer name, sender, auftraggeber, zahlungspflichtige r, émetteur, ordenante, ordinante
  payee: >-
    payee, payee name, beneficiary, recipient, empfänger, zahlungsempfänger, zahlungsempfänger in,
    bénéficiaire, beneficiario
  reference: >-
    reference, payment reference, ref, ref no, reference number, reference no, customer reference,
    end to end id, invoice, invoice number, invoice no, check number, check no, check, cheque number,
    cheque no, cheque, check or slip, referenz, kundenreferenz, rechnungsnummer, referencia,
    riferimento, referentie, kenmerk, betalingskenmerk, referens, viite, document number, document no,
    doc no, belegnummer, belegnr, beleg, belegfeld 1, pièce, pièce ref, num, номер документа
  memo: >-
    description, transaction description, memo, memo/description, narrative, narration, details,
    transaction details, particulars, text, purpose, verwendungszweck, vwz,
    buchungstext, beschreibung, libellé, écriture lib, concepto, descripción, descrizione, causale,
    descrição, histórico, omschrijving, mededelingen, tekst, beskrivning, opis, tytuł, açıklama,
    описание, назначение платежа, 摘要, 内容, 적요
  status: status, state, statut, état, estado, stato
  id: >-
    id, transaction id, entry id, line id, fitid, bank reference, entry, entry no, entry number,
    transaction number, transaction no, journal id, journal no, journal number, buchungsnummer,
    n° de transaction
direction:
  debit: debit, d, dr, db, dbit, soll, s, debet, debe, débito, dare
  credit: credit, c, cr, crdt, haben, h, kredit, haber, crédito, avere
  in: in, deposit, bij, incoming, inflow, received, receipt, income, gutschrift, eingang, abono
  out: out, withdrawal, af, outgoing, outflow, sent, spent, expense, belastung, ausgang, cargo
status:
  settled: >-
    booked, book, posted, cleared, completed, complete, settled, reconciled, unreconciled, uncleared,
    paid, approved, open, ok, gebucht, comptabilisé, validé, contabilizado, contabilizzato, geboekt
  pending: >-
    pending, pdng, processing, draft, unposted, not posted, parked, vorgemerkt, entwurf, en attente,
    brouillon, pendiente, borrador, in attesa, concept
  void: >-
    void, voided, cancelled, canceled, deleted, declined, failed, rejected, reverted, storniert,
    annulé, anulado, annullato, geannuleerd
summary:
  opening: >-
    opening balance, beginning balance, starting balance, previous balance, balance brought forward,
    brought forward, balance forward, balance b/f, anfangssaldo, anfangsbestand, alter kontostand,
    saldovortrag, solde initial, ancien solde, solde précédent, saldo inicial, saldo anterior,
    saldo iniziale, beginsaldo
  closing: >-
    closing balance, ending balance, final balance, balance carried forward, carried forward,
    balance c/f, endsaldo, endbestand, schlusssaldo, neuer kontostand, solde final, nouveau solde,
    saldo final, saldo finale, eindsaldo
  total: >-
    total, totals, subtotal, grand total, sum, net movement, net change, summe, gesamt, gesamtsumme,
    zwischensumme, totaux, sous total, totale, totaal, suma, summa, razem, итого, 合計, 合计, 합계

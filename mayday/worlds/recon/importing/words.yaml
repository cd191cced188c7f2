# The words by which `mayday import` knows a table. Case, accents, spaces and punctuation do not
# count. Where two columns could play one role, the name that stands earlier here wins.
columns:
  booking date: >-
    booking date, book date, booked, posting date, post date, posted date, date posted, buchungstag,
    buchungsdatum, date comptable, date de comptabilisation, fecha contable, data contabile,
    boekdatum, boekingsdatum, bokföringsdag, bokföringsdatum, data księgowania, completed date,
    date completed, clearing date, cleared date, booked date, bogføringsdato, bokføringsdato,
    bokført dato, datum zaúčtování, datum des abschlusses, date de fin, fecha de finalización,
    data di completamento, finished on
  date: >-
    date, gl date, entry date, transaction date, trans date, txn date, accounting date,
    journal date, datum, buchung, date opération, date d'opération, date de l'opération,
    écriture date, fecha, fecha operación, fecha de operación, data, data operazione,
    data movimento, data lançamento, data operacji, transactiedatum, transaktionsdatum, dato,
    päivämäärä, kirjauspäivä, tarih, дата, дата операции, 日付, 取引日, 日期, 交易日期, 거래일, 날짜, belegdatum,
    document date, effective date, value date, wertstellung, valutadatum, date de valeur,
    date valeur, fecha valor, data valuta, posted, day, date processed, processed date,
    processing date, settlement date, settled date, payment date, date time, date and time,
    transaction time, created, created at, created on, created date, date created, creation date,
    erstellt, erstellt am, date de création, fecha de creación, timestamp, umsatzdatum, kaufdatum,
    purchase date, date de transaction, fecha de transacción, started date, charge date
  amount: >-
    amount total, amount, transaction amount, signed amount, betrag, umsatz, buchungsbetrag,
    montant, importe, monto, importo, bedrag, transactiebedrag, valor, montante, belopp, beløp,
    beløb, kwota, částka, määrä, tutar, сумма, 金額, 金额, 交易金额, 금액, billing amount, billed amount,
    total amount, total collected, gross, gross amount, amount gross, brutto, bruttobetrag, brut,
    montant brut, bruto, importe bruto, valor bruto, lordo, importo lordo, avant commission, value,
    amt, sum, amount num
  net: >-
    net, net amount, amount net, net total, total net, netto, nettobetrag, montant net, neto,
    importe neto, monto neto, importo netto, nettobedrag, nettobelopp, líquido, valor líquido
  fee: >-
    fee, fees, fee amount, amount fee, transaction fee, transaction fees, processing fee,
    processing fees, gebühr, gebühren, entgelt, frais, comisión, comisiones, tariffa, commissione,
    commissioni, costo, tarifa, kosten, transactiekosten, avgift, avgifter, gebyr, opłata, prowizja,
    poplatek, комиссия, 手数料, 手续费, 수수료
  tax: >-
    tax, taxes, tax amount, amount tax, sales tax, vat, vat amount, gst, mwst, ust, steuer,
    umsatzsteuer, tva, iva, btw, moms
  debit: >-
    debit, debits, debit amount, debit amt, amount debit, net debit, dr, soll, sollbetrag,
    umsatz soll, debe, débito, dare, debet, winien, дебет, 借方, 借方金額, 借方金额, 차변, charges, purchases
  credit: >-
    credit, credits, credit amount, credit amt, amount credit, net credit, cr, haben, habenbetrag,
    umsatz haben, haber, crédito, avere, kredit, кредит, 貸方, 貸方金額, 贷方, 贷方金额, 대변
  in: >-
    money in, paid in, deposit, deposits, deposit amount, deposit amt, inflow, in, received,
    receipts, gutschrift, eingang, einnahmen, recettes, abono, abonos, ingresos, entrate, accrediti,
    entrada, bij, приход, 入金, 入金額, お預り金額, 收入, 입금, 입금액
  out: >-
    money out, paid out, withdrawal, withdrawals, withdrawal amount, withdrawal amt, outflow, out,
    spent, payments, payment, belastung, lastschrift, ausgang, ausgaben, dépenses, cargo, cargos,
    gastos, uscite, addebiti, saída, af, расход, 出金, 出金額, お引出し金額, 支出, 출금, 출금액
  direction: >-
    debit/credit, credit/debit, dr/cr, cr/dr, d/c, c/d, credit debit indicator,
    debit credit indicator, debit or credit, credit or debit, soll/haben, s/h,
    soll/haben-kennzeichen, af bij, debet/credit, sens, direction, sign
  balance: >-
    balance, running balance, running bal, closing balance, account balance, balance after,
    balance after transaction, saldo, kontostand, saldo nach buchung, guthaben, solde,
    saldo na mutatie, saldo na trn, остаток, 残高, 余额, 잔액
  currency: >-
    currency, currency code, ccy, curr, cur, währung, waehrung, whg, wkz, devise, monnaie, monn,
    moneda, divisa, moeda, munt, valuta, waluta, валюта, 通貨, 币种, 통화, iso currency code,
    payment currency, account currency, net currency
  own account: >-
    auftragskonto, iban auftragskonto, own account, our account, my account, eigenes konto,
    eigen rekening
  account: >-
    account, account number, account no, account code, account id, gl account, ledger account,
    nominal code, bank account, account name, account full name, account title, gl code,
    distribution account, konto, kontonummer, sachkonto, kontobezeichnung, compte, numéro de compte,
    compte num, compte lib, produit, cuenta, conto, conta, rekening, rekeningnummer,
    grootboekrekening, счет, 勘定科目, 科目, full account name, g/l account no, g/l account number
  debit account: debit account, account debit, dr account, sollkonto, konto soll, compte débit, 借方勘定科目
  credit account: >-
    credit account, account credit, cr account, habenkonto, konto haben, compte crédit, 貸方勘定科目
  contra account: >-
    contra account, offset account, balancing account, bal account no, gegenkonto, gegenkto,
    tegenrekening, compte de contrepartie, contrapartida, contropartita, motkonto, modkonto
  iban: iban, iban/bban, iban number, iban no, iban nr, iban code, account iban, konto iban
  code: code, acct, acct no, acct code, account ref, nominal, n/c, kontonr
  type: type, transaction type, typ, art, umsatzart, tipo, kind
  bank code: bic, swift, bic code, swift code, bic swift, blz, bankleitzahl, bank code, sort code
  counterparty: >-
    counterparty, counterparty name, party, other party, payee/payer, payer/payee,
    auftraggeber/empfänger, begünstigter/zahlungspflichtiger, beguenstigter/zahlungspflichtiger,
    name zahlungsbeteiligter, zahlungsbeteiligter, gegenpartei, gegenseite, naam tegenpartij,
    tegenpartij, contrepartie, contraparte, controparte, motpart, modpart, protistrana, kontrahent,
    контрагент, 对方户名, name, vendor, supplier, customer, customer/vendor, contact, merchant, partner,
    partner name, geschäftspartner, händler, commerçant, comercio, esercente, tiers, nom, nombre,
    proveedor, cliente, nome, naam, naam / omschrijving, namn, navn, 取引先, 거래처,
    nom contrepartie contient, naam consument
  payer: >-
    payer, payer name, sender, remitter, debtor, auftraggeber, zahlungspflichtige r, absender,
    émetteur, donneur d'ordre, ordenante, ordinante, opdrachtgever, avsändare, nadawca, maksaja,
    from, source name
  payee: >-
    payee, payee name, beneficiary, recipient, creditor, empfänger, zahlungsempfänger,
    zahlungsempfänger in, begünstigter, beguenstigter, bénéficiaire, beneficiario, begunstigde,
    mottagare, odbiorca, saaja, receiver, to, target name
  reference: >-
    reference, payment reference, ref, ref no, reference number, reference no, customer reference,
    end to end id, invoice, invoice number, invoice no, check number, check no, check,
    cheque number, cheque no, cheque, check or slip, referenz, kundenreferenz, rechnungsnummer,
    referencia, riferimento, referentie, kenmerk, betalingskenmerk, referens, viite,
    document number, document no, doc no, belegnummer, belegnr, beleg, belegfeld 1, pièce,
    pièce ref, num, номер документа
  memo: >-
    description, transaction description, memo, memo/description, narrative, narration, details,
    transaction details, particulars, text, purpose, label, verwendungszweck, vwz, buchungstext,
    beschreibung, libellé, écriture lib, concepto, descripción, descrizione, causale, descrição,
    histórico, omschrijving, mededelingen, tekst, beskrivning, opis, tytuł, açıklama, rubrik,
    описание, назначение платежа, 摘要, 内容, 적요, trans description, communication, communications,
    dettagli
  status: >-
    status, transaction status, payment status, booking status, posting status, buchungsstatus,
    state, statut, état, estado, stato, situação, stan, stav, статус
  id: >-
    id, transaction id, entry id, line id, fitid, bank reference, entry, entry no, entry number,
    transaction number, transaction no, journal id, journal no, journal number, buchungsnummer,
    n° de transaction, transaktionscode, balance transaction id

# What a whole cell says of the way that the money went.
direction:
  debit: debit, d, dr, db, dbit, soll, s, debet, debe, débito, dare, borç, terhelés, obciążenie
  credit: credit, c, cr, crdt, haben, h, kredit, haber, crédito, avere, alacak, jóváírás, uznanie, k
  in: >-
    in, deposit, bij, incoming, inflow, received, receipt, income, gutschrift, eingang, abono,
    money in, entrada, entrata, accredito, ingreso, einnahme, recette, receita, insättning, приход,
    入金, 收入
  out: >-
    out, withdrawal, af, outgoing, outflow, sent, spent, expense, belastung, ausgang, cargo,
    money out, saída, uscita, addebito, purchase, kauf, einkauf, achat, compra, acquisto, aankoop,
    gasto, egreso, ausgabe, dépense, despesa, uttag, расход, 出金, 支出

status:
  booked: >-
    booked, book, posted, cleared, completed, complete, settled, reconciled, unreconciled,
    uncleared, paid, approved, open, ok, succeeded, success, successful, processed, executed, done,
    sent, issued, deposited, charged, billed, captured, available, refunded, partially refunded,
    gebucht, abgeschlossen, ausgeführt, abgerechnet, erfolgreich, comptabilisé, comptabilisée,
    validé, terminé, effectué, exécuté, contabilizado, completado, completada, realizado,
    contabilizzato, completato, completata, eseguito, geboekt, voltooid, concluído, concluída,
    bokförd, slutförd, utförd, bogført, udført, zaksięgowana, zakończono, zrealizowana, paid out,
    aprobado, aprobada, aprovado, bezahlt, toteutunut, tamamlandı, könyvelt, 交易成功, 成功
  pending: >-
    pending, pdng, processing, in progress, on hold, held, authorized, authorised, scheduled,
    reserved, not booked, vorgemerkt, ausstehend, nicht gebucht, in bearbeitung, en attente,
    en cours, à venir, pendiente, in attesa, in sospeso, non contabilizzato, autorizzato,
    in behandeling, gereserveerd, pendente, reserverat, reserverad, reserveret, reservert,
    oczekująca, venter, upcoming, awaiting, futuros, reserviert, preliminär, reserverade, blokada,
    beklemede, függő, nicht gebuchte, non contabilizzati
  draft: draft, unposted, not posted, parked, entwurf, brouillon, borrador, concept
  void: >-
    void, voided, cancelled, canceled, deleted, declined, denied, refused, failed, rejected,
    reverted, expired, memo, storniert, abgelehnt, fehlgeschlagen, abgebrochen, annulé, annulée,
    refusé, refusée, rejeté, échoué, anulado, cancelado, rechazado, rechazada, denegado, annullato,
    rifiutato, negato, geannuleerd, geweigerd, mislukt, recusado, negado, nekad, odrzucona,
    rückgängig gemacht, revertido, revertida, rejetée, hylätty, 交易关闭, 失败

# What says that a row moved no money even outside a column of statuses, as its type does.
unbooked:
  pending: >-
    pending, pending transaction, pending transactions, pending payments, pending charges,
    authorization, authorisation, general authorization, general authorisation, card authorization,
    card authorisation, authorization hold, pre-authorization, pre-authorisation, vorgemerkt,
    umsatz vorgemerkt, vorgemerkte umsätze, vormerkung, autorisierung, allgemeine autorisierung,
    en attente, opérations en attente, opérations à venir, pendiente, movimientos pendientes,
    in attesa, non contabilizzato, reserverat, reservation köp
  void: >-
    declined, denied, memo, shopping cart item, void of authorization, void of authorisation,
    abgelehnt, warenkorbartikel, failed

# Single words of a type that may hold money back without moving it.
may be unbooked:
  pending: >-
    hold, holds, auth, preauth, authorization, authorisation, preauthorization, preauthorisation,
    pending, temporary, provisional, unsettled, reservation, reservierung, autorisierung,
    einbehaltung, autorisation, autorización, retenido, autorizzazione, reservering, blokada, provizyon

# Labels of a balance that are also those of a transfer, so they count only beside other evidence.
may be a balance:
  balance: übertrag, vortrag, devir, report, à reporter, riporto, transport, transporte, b/f, c/f

# On a statement that has both, the first may mean that a row is not booked yet.
stages:
  early: approved, open, uncleared
  late: settled, posted, cleared, paid, booked, captured

# What may stand in place of a date, besides the words above.
for a date:
  pending: offen, open, vorläufig, ventende, väntar, reservation, varaus

# Headers of columns that hold yes or no, or a reason.
flag:
  booked: booked, is booked, posted, is posted, gebucht
  pending: pending, is pending, vorgemerkt
  void: >-
    declined, is declined, decline reason, declined reason, failure reason, void, voided, cancelled,
    canceled, deleted
  settled: settled, is settled, completed, is completed, success, successful
answer:
  "no": no, n, false, 0, none, null, n/a, nein, falsch, non, faux, nee, nej, não, falso
  "yes": yes, y, true, 1, x, ja, wahr, oui, vrai, sí, sim

summary:
  opening: >-
    opening balance, beginning balance, starting balance, previous balance, balance brought forward,
    brought forward, balance forward, balance b/f, anfangssaldo, anfangsbestand, alter kontostand,
    saldovortrag, eröffnungssaldo, solde initial, ancien solde, solde précédent, report à nouveau,
    saldo inicial, saldo anterior, saldo iniziale, beginsaldo, balance b/fwd, balance b/d, eb-wert,
    saldenvortrag, startsaldo, åbningssaldo, primosaldo, alkusaldo, vorig saldo, saldo precedente,
    solde antérieur, входящий остаток, 前月繰越, 前期繰越, 期初余额
  closing: >-
    closing balance, ending balance, final balance, balance carried forward, carried forward,
    balance c/f, endsaldo, endbestand, schlusssaldo, neuer kontostand, solde final, nouveau solde,
    saldo final, saldo finale, eindsaldo, balance c/fwd, balance c/d, slutsaldo, ultimosaldo,
    loppusaldo, nieuw saldo, исходящий остаток, 次月繰越, 次期繰越, 期末余额
  total: >-
    total, totals, subtotal, grand total, sum, net movement, net change, summe, gesamt, gesamtsumme,
    zwischensumme, totaux, sous total, totale, totaal, suma, summa, razem, итого, 合計, 合计, 합계,
    period total, period change, current period change, omslutning

# The sections below hold single words, which count wherever they stand in a cell.
in a balance label:
  balance: >-
    balance, saldo, solde, kontostand, guthaben, остаток, 残高, 余额, balans, tagessaldo, zwischensaldo,
    kontosaldo
  opening: >-
    start, starting, beginning, opening, initial, anfang, beginn, alter, début, ouverture, inicio,
    inicial, inizio, iniziale, begin, ingående, początkowe, previous, inngående
  closing: >-
    end, ending, closing, final, ende, neuer, fin, clôture, fine, finale, eind, einde, utgående,
    końcowe
  unusable: >-
    available, current, day, daily, verfügbarer, aktueller, letzter, disponible, disponibile,
    actuel, actual, atual, dia, last
  shop: new
  filler: >-
    at, of, as, on, the, per, period, statement, account, ledger, book, month, am, zum, zu,
    vom, des, der, zeitraums, periode, au, en, de, du, la, le, a, al, del, do, da, em, periodo,
    compte, comptable, contable, contabile, op, van, créditeur, débiteur
in a header:
  card: >-
    card, cardholder, cardmember, karte, kartennummer, karteninhaber, kreditkarte,
    kreditkartennummer, carte, tarjeta, carta, cartão, kaart, kaartnummer, creditcard,
    creditcardnummer, kort, kortnummer, mcc, 利用金額, ご利用金額, カード, 카드, 信用卡
  merchant: merchant, händler, commerçant, comercio, esercente
  spending: payee, category, categoria
  fee: >-
    fee, fees, commission, commissions, charges, gebühr, gebühren, frais, comisión, commissione,
    commissioni, tarifa, kosten, avgift, charge, surcharge, interchange, provision, spesen, entgelt,
    comisiones, comissão, taxa, spese, gebyr, palkkio, díj, komisyon, prowizja, opłata
  status: status, statut, zustand, tila, durum, állapot, 状态, 交易状态
  state: state, état, estado, stato, situation, outcome, result, stage
  currency: currency, ccy, währung, devise, moneda, divisa, valuta
  settled: >-
    billing, billed, settlement, settled, net, netto, neto, nettoumsatz, proceeds, received, after,
    auszahlung, auszahlungsbetrag, abrechnungsbetrag
  amount: amount, amt, betrag
  name: name, names, naam, nom, nombre, nome, namn, navn, nazwa, název
  filler: of, the, s, de, la, le, du, del, della, do, da, van, des, der
  other status: >-
    receipt, approval, review, reconciliation, reconciled, sync, export, accounting, category, tag,
    tags, note, notes, comment, fulfillment, shipping, dispute, invoice, beleg
  payment method: method, funding, brand, tender
  not money: id, no, nr, number, code, date, day, days, rate, percent, percentage, pct, câmbio
  tax: tax, vat, gst, mwst, ust, tva, iva, btw, moms, ht
  cents: cents, cent, centimes, centavos, pence, minor
  spent: spend, spending
  holder: customer, cliente
  account: account, konto, compte, cuenta, conto, conta, rekening, iban
  payout: payout
  total: total
in a description:
  payment: >-
    payment, pymt, pmt, autopay, paiement, zahlung, pago, pagamento, betaling, betalning,
    prélèvement, repayment, directpay, inbetalning, innbetaling, indbetaling, spłata, ödeme, maksu
  thanks: >-
    thank, thanks, thankyou, merci, danke, dank, gracias, grazie, obrigado, bedankt, tack, takk,
    tak, kiitos, teşekkür, dziękujemy
  received: >-
    received, recd, reçu, erhalten, recibido, ricevuto, recebido, ontvangen, mottagen
  purchase: purchase, achat, compra, kauf, einkauf, acquisto, aankoop
  undone: >-
    refund, return, returned, reversal, reversed, storno, erstattung, remboursement, devolución,
    estorno, rimborso
  income: >-
    deposit, salary, payroll, invoice, inv, transfer, from, wire, ach, sepa, payout, dividend,
    gutschrift, überweisung, gehalt, rechnung, virement, vir, facture, transferencia, bonifico,
    factuur
  means: >-
    direct, debit, online, internet, mobile, electronic, automatic, auto, bank, card, credit, by,
    dd, faster, web, phone, bill, pay, bpay, cashback, lastschrift, einzug, ausgleich, incasso,
    addebito
  interest: interest, zinsen, intérêts, intereses, interessi, rente
  courtesy: >-
    you, your, for, we, besten, vielen, ihre, für, votre, pour, automatique, enregistré, su, por,
    ederiz
  own account: >-
    account, ending, in, full, balance, statement, des, rechnungsbetrags, kreditkartenabrechnung,
    conto, vorige, periode, karty
in a type:
  way: >-
    debit, withdrawal, charge, purchase, refund, fee, payout, lastschrift, belastung, retrait,
    prélèvement, cargo, addebito
beside a status:
  filler: >-
    transaction, transactions, payment, payments, card, items, on, umsatz, umsätze, am, opérations,
    movimientos, movimenti, lançamentos, transacties, belopp
in a heading:
  page: page, seite, página, pagina, sida, side
  filler: of, von, de, sur, di, van
  continued: continued, cont, contd, fortsetzung, suite, continuación, segue, vervolg, forts

//! What headers and statuses mean, in the usual European languages.
//!
//! Each list holds stems, which may stand anywhere in a text once that is `folded`.

/// Lower-case letters and digits, without accents.
fn folded(text: &str) -> String {
    let mut folded = deunicode::deunicode(text);
    folded.retain(|c| c.is_ascii_alphanumeric());
    folded.make_ascii_lowercase();
    folded
}

fn has(folded: &str, stems: &[&str]) -> bool {
    stems.iter().any(|stem| folded.contains(stem))
}

#[rustfmt::skip]
const STATUS: &[&str] = &[
    "status", "state", "statut", "etat", "estado", "stato", "zustand", "situacao", "stav", "tila",
    "allapot", "outcome", "result", "esito",
];
#[rustfmt::skip]
const SHIPPING: &[&str] = &[
    "ship", "fulfil", "deliver", "dispatch", "pickup", "versand", "liefer", "livraison",
    "expedition", "envio", "entrega", "spedizion", "consegna", "verzend", "levering", "wysylk",
];
/// A status of one of these says nothing of whether the buyer paid.
#[rustfmt::skip]
const NOT_THE_PAYMENT: &[&str] = &[
    "address", "statement", "marketing", "customer", "review", "risk", "tax", "payout", "dispute",
    "sync", "export", "email", "kyc", "billingstate", "statecode", "statename", "stateprovince",
];
#[rustfmt::skip]
const FAILED: &[&str] = &[
    "fail", "cancel", "void", "declin", "expir", "denied", "reject", "refus", "abandon", "blocked",
    "trash", "error", "unsuccess", "storn", "fehlgeschlagen", "abgebrochen", "abgelehnt",
    "abgelaufen", "annul", "echou", "echec", "rejet", "anulad", "fallid", "rechaz", "caducad",
    "vencid", "denegad", "fallit", "nonriuscit", "rifiut", "scadut", "mislukt", "geweigerd",
    "afgewezen", "verlopen", "falh", "recusad", "anulow", "nieudan", "odrzuc", "wygas", "avbrut",
    "misslyck", "makuler", "nekad", "afvist", "avvist", "mislyk", "kansell", "peruut",
    "epaonnist", "zrusen",
];
#[rustfmt::skip]
const NOT_PAID_YET: &[&str] = &[
    "pending", "unpaid", "notpaid", "partiallypaid", "awaiting", "waiting", "onhold", "draft",
    "incomplete", "uncaptured", "authoriz", "authoris", "requires", "overdue", "offen",
    "ausstehend", "unbezahlt", "nichtbezahlt", "wartend", "wartestellung", "attente", "impaye",
    "nonpaye", "pendiente", "enespera", "nopagad", "impagad", "inattesa", "sospeso", "nonpagat",
    "afwachting", "indewacht", "onbetaald", "nietbetaald", "openstaand", "pendente", "aguard",
    "naopago", "oczekuj", "nieoplac", "vantande", "obetald", "ubetalt", "venter", "odottaa",
];
#[rustfmt::skip]
const REFUND: &[&str] = &[
    "refund", "erstatt", "ruckzahl", "gutschrift", "rembours", "reembols", "rimbors", "terugbeta",
    "zwrot", "zwroc", "aterbetal", "refunder", "refusjon", "hyvit", "chargeback", "chargedback",
    "reversed", "disputed", "adjustedordertotal",
];
/// With one of these, a header about refunds holds no refunded amount.
#[rustfmt::skip]
const NOT_AN_AMOUNT: &[&str] = &[
    "date", "datum", "fecha", "data", "reason", "quantity", "qty", "count", "refundable", "policy",
    "refundid", "number", "days",
];
#[rustfmt::skip]
const CURRENCY: &[&str] = &[
    "currency", "ccy", "wahrung", "waehrung", "devise", "monnaie", "moneda", "divisa", "valuta",
    "moeda", "waluta", "munt", "valuutta", "penznem",
];
const SHORT_FOR_CURRENCY: &[&str] = &["cur", "curr", "currcode", "wkz", "whg", "mena"];
/// The currency of one of these need not be the amount's.
#[rustfmt::skip]
const NOT_THE_AMOUNT: &[&str] = &[
    "fee", "tax", "rate", "presentment", "customer", "buyer", "settlement", "payout", "converted",
    "original", "base", "display", "gebuhr", "frais", "kurs",
];
#[rustfmt::skip]
const PAID_FLAGS: &[&str] = &[
    "paid", "ispaid", "captured", "bezahlt", "paye", "payee", "pagado", "pagato", "betaald",
];
const NO: &[&str] = &["false", "no", "n", "falsch", "nein", "faux", "non", "falso", "nee", "nie"];
const YES: &[&str] = &["true", "yes", "y", "wahr", "ja", "vrai", "oui", "si", "sim", "tak"];
#[rustfmt::skip]
const TOTAL: &[&str] = &[
    "total", "sum", "gesamt", "somme", "totaal", "soma", "somma", "razem", "yhteensa", "ialt",
    "celkem", "ergebnis",
];

/// Whole headers that may hold each field, the likeliest first.
#[rustfmt::skip]
const LOOKALIKES: &[(&str, &[&str])] = &[
    ("id", &[
        "orderid", "orderno", "ordernumber", "ordernr", "transactionid", "bestellnummer",
        "bestellnr", "auftragsnummer", "numerodecommande", "numerodepedido", "numeroordine",
        "ordernummer", "bestelnummer",
    ]),
    ("order_id", &["ordernumber", "orderno", "order", "chargeid", "bestellnummer"]),
    ("merchant_reference", &[
        "merchant", "merchantid", "merchantname", "shop", "seller", "store", "vendor", "handler",
        "verkaufer", "marchand", "vendeur", "boutique", "comercio", "tienda", "negozio", "winkel",
    ]),
    ("amount", &[
        "total", "ordertotal", "grandtotal", "totalamount", "orderamount", "gross", "gesamtbetrag",
        "betrag", "brutto", "summe", "montant", "importe", "importo", "totale", "bedrag", "totaal",
        "valor", "kwota", "belopp", "price", "value",
    ]),
    ("created_at", &[
        "orderdate", "date", "created", "createddate", "createdon", "saledate", "timestamp",
        "bestelldatum", "datum", "datedecommande", "fecha", "data", "dato",
    ]),
];

/// What a column that is not read may have to say about a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Status,
    /// Yes or no.
    Paid,
    Refunded,
    Currency,
}

pub fn topic(header: &str) -> Option<Topic> {
    let header = folded(header);
    if has(&header, SHIPPING) {
        return None;
    }
    if has(&header, CURRENCY) || SHORT_FOR_CURRENCY.contains(&header.as_str()) {
        return (!has(&header, NOT_THE_AMOUNT)).then_some(Topic::Currency);
    }
    if has(&header, REFUND) {
        return (!has(&header, NOT_AN_AMOUNT)).then_some(Topic::Refunded);
    }
    if has(&header, STATUS) {
        return (!has(&header, NOT_THE_PAYMENT)).then_some(Topic::Status);
    }
    PAID_FLAGS.contains(&header.as_str()).then_some(Topic::Paid)
}

pub fn says_unpaid(status: &str) -> bool {
    let status = folded(status);
    // An order that is awaiting shipment has been paid.
    has(&status, FAILED) || has(&status, NOT_PAID_YET) && !has(&status, SHIPPING)
}

pub fn says_refunded(status: &str) -> bool {
    let status = folded(status);
    let is_denied = ["no", "un", "nicht"].iter().any(|start| status.starts_with(start));
    has(&status, REFUND) && !is_denied
}

pub fn says_no(cell: &str) -> bool {
    NO.contains(&folded(cell).as_str())
}

pub fn says_yes(cell: &str) -> bool {
    YES.contains(&folded(cell).as_str())
}

pub fn says_total(cell: &str) -> bool {
    has(&folded(cell), TOTAL)
}

/// The header that most probably holds a field.
pub fn lookalike<'a>(field: &str, headers: &'a [String]) -> Option<&'a String> {
    let (_, names) = LOOKALIKES.iter().find(|(name, _)| *name == field)?;
    let rank = |header: &'a String| {
        let key = folded(header);
        Some((names.iter().position(|name| *name == key)?, header))
    };
    headers.iter().filter_map(rank).min().map(|(_, header)| header)
}

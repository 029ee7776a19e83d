//! The codes by which banks say why a payment was rejected or returned.

/// The common codes of ISO 20022's external status and return reason lists.
const MEANINGS: [(&str, &str); 38] = [
    ("AC01", "the account number is wrong"),
    ("AC02", "the paying account's number is wrong"),
    ("AC03", "the payee's account number is wrong"),
    ("AC04", "the account is closed"),
    ("AC06", "the account is blocked"),
    ("AG01", "the account does not take this kind of payment"),
    ("AG02", "the bank operation code is wrong"),
    ("AM02", "the amount is above the limit"),
    ("AM03", "the currency is not allowed"),
    ("AM04", "the paying account lacks the funds"),
    ("AM05", "it is a duplicate"),
    ("AM09", "the amount is wrong"),
    ("AM10", "the control sum is wrong"),
    ("BE01", "the name does not match the account"),
    ("BE04", "the payee's address is missing or wrong"),
    ("CNOR", "the payee's bank cannot be reached"),
    ("CUST", "the customer asked for it"),
    ("DT01", "the date is not valid"),
    ("DU01", "the file's id is a duplicate"),
    ("DU02", "the batch's id is a duplicate"),
    ("DU03", "the payment is a duplicate"),
    ("DU04", "the end-to-end id is a duplicate"),
    ("DU05", "the instruction id is a duplicate"),
    ("DUPL", "it is a duplicate"),
    ("ED05", "settlement failed"),
    ("FF01", "the file's format is not valid"),
    ("FOCR", "it was recalled"),
    ("FRAD", "the bank suspects fraud"),
    ("MD06", "the customer asked for a refund"),
    ("MD07", "the account holder has died"),
    ("MS02", "the payee refused it"),
    ("MS03", "the bank gave no reason"),
    ("RC01", "the BIC is wrong"),
    ("RR01", "the payer's account or identification is missing"),
    ("RR02", "the payer's name or address is missing"),
    ("RR03", "the payee's name or address is missing"),
    ("RR04", "a regulation forbids it"),
    ("TM01", "it came after the cut-off time"),
];

/// Says only that the reason is in the bank's own words.
const NARRATIVE: &str = "NARR";

/// As in `AC04 the account is closed (Konto erloschen)`. Empty where the bank said nothing.
pub fn in_words(codes: &[String], banks_words: &str) -> String {
    let explained: Vec<String> =
        codes.iter().filter(|code| *code != NARRATIVE).map(|code| explain(code)).collect();
    match (explained.join("; "), banks_words) {
        (explained, "") => explained,
        (explained, words) if explained.is_empty() => words.to_owned(),
        (explained, words) => format!("{explained} ({words})"),
    }
}

fn explain(code: &str) -> String {
    match MEANINGS.iter().find(|(known, _)| *known == code) {
        Some((_, meaning)) => format!("{code} {meaning}"),
        None => code.to_owned(),
    }
}

//! The `:86:` field, which each country fills in its own way. Banks break its lines and subfields
//! anywhere, so they are joined before anything is looked for.

use crate::{Detail, fields, reasons};

/// The German business code of a returned transfer.
const RETURNED_TRANSFER: &str = "159";
/// Each starts a value in German text, and so ends the one before.
const GERMAN_KEYWORDS: [&str; 13] = [
    "EREF+", "KREF+", "MREF+", "CRED+", "DEBT+", "SVWZ+", "ABWA+", "ABWE+", "COAM+", "OAMT+",
    "IBAN+", "BIC+", "MTLG:",
];

pub fn detail(information: &str) -> Detail {
    let joined = information.replace('\n', "");
    let joined = joined.trim();
    let mut detail = Detail::default();
    let purpose = match subfields(joined) {
        Some((code, subfields)) => take_subfields(&mut detail, code, &subfields),
        None => {
            let has_keywords = joined.starts_with('/') || joined.contains("REF+");
            fields::add_text(&mut detail.text, if has_keywords { joined } else { information });
            joined.to_owned()
        }
    };
    take_german_keywords(&mut detail, &purpose);
    take_dutch_keywords(&mut detail, &purpose);
    detail
}

/// The business code and the numbered parts of `159?00RETOURE?20EREF+…`.
fn subfields(text: &str) -> Option<(&str, Vec<(u8, String)>)> {
    let (code, rest) = text.split_at_checked(3)?;
    let separator = rest.chars().next().filter(|c| "?>~".contains(*c))?;
    if !code.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut subfields: Vec<(u8, String)> = Vec::new();
    for part in rest.split(separator).skip(1) {
        match part.get(..2).and_then(|number| number.parse().ok()) {
            Some(number) => subfields.push((number, part[2..].to_owned())),
            // The separator was part of the text.
            None => {
                let (_, text) = subfields.last_mut()?;
                text.push(separator);
                text.push_str(part);
            }
        }
    }
    Some((code, subfields))
}

/// Gives the purpose of the payment, in which the keywords are.
fn take_subfields(detail: &mut Detail, code: &str, subfields: &[(u8, String)]) -> String {
    let joined = |wanted: fn(u8) -> bool| -> String {
        let parts = subfields.iter().filter(|(number, _)| wanted(*number));
        parts.map(|(_, text)| text.as_str()).collect()
    };
    let purpose = joined(|number| matches!(number, 20..=29 | 60..=63));
    detail.counterparty = fields::id(&joined(|number| matches!(number, 32 | 33)));
    detail.counterparty_account = fields::id(&joined(|number| number == 31));
    fields::add_text(&mut detail.text, &joined(|number| number == 0));
    fields::add_text(&mut detail.text, &purpose);
    if code == RETURNED_TRANSFER {
        let said = german_value(&purpose, "MTLG:").or(german_value(&purpose, "SVWZ+"));
        fields::add_text(detail.return_reason.insert(String::new()), said.unwrap_or_default());
    }
    purpose
}

fn take_german_keywords(detail: &mut Detail, purpose: &str) {
    if let Some(id) = german_value(purpose, "EREF+") {
        fields::add_reference(&mut detail.payment_ids, id);
    }
    // The customer's reference is a batch's id, or a single payment's instruction id.
    if let Some(id) = german_value(purpose, "KREF+") {
        fields::add_reference(&mut detail.payment_ids, id);
        fields::add_reference(&mut detail.file_ids, id);
    }
}

fn german_value<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (_, value) = text.split_once(keyword)?;
    let end = GERMAN_KEYWORDS.iter().filter_map(|next| value.find(next)).min();
    Some(&value[..end.unwrap_or(value.len())])
}

/// As in `/EREF/…/NAME/…/REMI/…`.
fn take_dutch_keywords(detail: &mut Detail, text: &str) {
    let value = |keyword: &str| text.split_once(keyword)?.1.split('/').next();
    if let Some(id) = value("/EREF/") {
        fields::add_reference(&mut detail.payment_ids, id);
    }
    if let Some(id) = value("/PREF/") {
        fields::add_reference(&mut detail.file_ids, id);
    }
    if let Some(name) = value("/NAME/") {
        detail.counterparty = fields::id(name);
    }
    if let Some(account) = value("/IBAN/").or(value("/CNTP/")) {
        detail.counterparty_account = fields::id(account);
    }
    if let Some(code) = value("/RTRN/") {
        detail.return_reason = Some(reasons::in_words(&[fields::id(code)], ""));
    }
}

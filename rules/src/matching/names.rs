//! The ids that go to the bank. Each says what it pays, so that a statement alone can tell what a
//! file paid after that file was lost in a restore.

use jiff::civil::Date;

const MERCHANT_CODE_CHARS: usize = 12;
const REFERENCE_CHARS: usize = MERCHANT_CODE_CHARS + 8;
/// What is left of a message id's 35 characters after its two days.
const RANDOM_CHARS: usize = 17;
/// The first files' message ids were a UUID's digits alone.
const UUID_CHARS: usize = 32;
const MAX_ATTEMPT: i32 = 9999;

/// Something of ours that the bank has written. Ids are in upper case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    /// An end-to-end id. It pays one merchant's disbursements from `first` to `last`.
    Payment { id: String, first: String, last: String, attempt: i32 },
    /// A message id, with the dates of the file's first and last disbursements.
    File { id: String, days: Option<(Date, Date)> },
    /// A disbursement's reference.
    Payout(String),
}

/// As in `K7Q2M9XW4TBA20270305-1`.
pub fn single_id(reference: &str, attempt: i32) -> String {
    format!("{reference}-{attempt}")
}

/// The id that its last disbursement would have alone, and then the date of its first.
pub fn combined_id(last_reference: &str, attempt: i32, first_day: Date) -> String {
    format!("{}-{}", single_id(last_reference, attempt), first_day.strftime("%Y%m%d"))
}

/// As in `20270301-20270305-9A41C07E55B2D8F13`.
pub fn message_id(first_day: Date, last_day: Date, random: u128) -> String {
    let digits = format!("{random:032X}");
    let (first, last) = (first_day.strftime("%Y%m%d"), last_day.strftime("%Y%m%d"));
    format!("{first}-{last}-{}", &digits[UUID_CHARS - RANDOM_CHARS..])
}

/// The start of a disbursement's reference, or of an end-to-end id, which names the merchant.
pub fn merchant_code(reference: &str) -> &str {
    reference.get(..MERCHANT_CODE_CHARS).unwrap_or(reference)
}

impl Name {
    pub fn parse(text: &str) -> Option<Self> {
        let id = text.trim().to_ascii_uppercase();
        let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let payment = |first: String, last: &str, attempt: &str| {
            let attempt =
                attempt.parse().ok().filter(|number| (1..=MAX_ATTEMPT).contains(number))?;
            let is_in_order = first.as_str() <= last;
            is_in_order.then(|| Self::Payment { id: id.clone(), first, last: last.into(), attempt })
        };
        match id.split('-').collect::<Vec<_>>()[..] {
            [reference] if is_reference(reference) => Some(Self::Payout(id.clone())),
            [digits] if digits.len() == UUID_CHARS && is_hex(digits) => {
                Some(Self::File { id: id.clone(), days: None })
            }
            [last, attempt] if is_reference(last) => payment(last.to_owned(), last, attempt),
            [last, attempt, first_day] if is_reference(last) && day(first_day).is_some() => {
                payment(format!("{}{first_day}", merchant_code(last)), last, attempt)
            }
            [first, last, random] if random.len() == RANDOM_CHARS && is_hex(random) => {
                Some(Self::File { id: id.clone(), days: Some((day(first)?, day(last)?)) })
            }
            _ => None,
        }
    }

    /// The names among a detail's ids. Its text is searched only if no id names a payment.
    pub fn all_in<'a>(ids: impl IntoIterator<Item = &'a str>, text: &str) -> Vec<Self> {
        let mut names: Vec<Self> = ids.into_iter().filter_map(Self::parse).collect();
        if !names.iter().any(|name| matches!(name, Self::Payment { .. })) {
            names.extend(in_text(text));
        }
        names.sort();
        names.dedup();
        names
    }

    /// As `parse` reads it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Payment { id, .. } | Self::File { id, .. } | Self::Payout(id) => id,
        }
    }
}

fn in_text(text: &str) -> Vec<Name> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let long_words = words.filter(|word| word.len() >= REFERENCE_CHARS);
    let names: Vec<Name> = long_words.filter_map(Name::parse).collect();
    if !names.is_empty() {
        return names;
    }
    // Banks break lines anywhere, and join fields with nothing between them.
    let joined: String = text.chars().filter(char::is_ascii).filter(|c| *c != ' ').collect();
    let joined = joined.to_ascii_uppercase();
    (0..joined.len())
        .filter_map(|start| joined.get(start..start + REFERENCE_CHARS))
        .filter(|window| is_reference(window))
        .map(|reference| Name::Payout(reference.to_owned()))
        .collect()
}

fn is_reference(text: &str) -> bool {
    text.len() == REFERENCE_CHARS
        && text.get(MERCHANT_CODE_CHARS..).and_then(day).is_some()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `YYYYMMDD`.
fn day(text: &str) -> Option<Date> {
    if text.len() != 8 || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let year = text[..4].parse().ok().filter(|year| (1900..3000).contains(year))?;
    Date::new(year, text[4..6].parse().ok()?, text[6..].parse().ok()?).ok()
}

//! Turns the wire's amounts, rates and dates into what a person reads. Digits are only regrouped,
//! never computed with, and text that is not in the wire's form is shown as it is.

use askama::{Template, filters::HtmlSafe};
use jiff::{Timestamp, civil::Date};
use platform::input::FIRST_DATE;

pub use crate::text::{counted, grouped as count};

/// An amount with its currency, such as `£150,000.23`. As HTML it says how many decimals it shows,
/// so that the style sheet can align a column on the decimal point.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span class="figure decimals-{{ fraction.len() }}">{{ self.text() }}</span>"#
)]
pub struct Figure {
    negative: bool,
    sign: String,
    whole: String,
    fraction: String,
}

impl HtmlSafe for Figure {}

pub fn money(amount: &str, currency: &str) -> Figure {
    let unsigned = amount.strip_prefix('-');
    let digits = unsigned.unwrap_or(amount);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    Figure {
        negative: unsigned.is_some(),
        sign: currency_sign(currency),
        whole: count(whole),
        fraction: fraction.to_owned(),
    }
}

impl Figure {
    /// The same amount, taken away.
    pub fn negated(self) -> Self {
        let is_zero = is_zero(&self.whole) && is_zero(&self.fraction);
        Self { negative: !self.negative && !is_zero, ..self }
    }

    /// Drops the decimals of a whole amount.
    pub fn short(self) -> Self {
        if is_zero(&self.fraction) { Self { fraction: String::new(), ..self } } else { self }
    }

    pub fn text(&self) -> String {
        let minus = if self.negative { "−" } else { "" };
        let point = if self.fraction.is_empty() { "" } else { "." };
        format!("{minus}{}{}{point}{}", self.sign, self.whole, self.fraction)
    }
}

/// Many currencies share a sign such as `$`, so all but these four are shown by their code.
fn currency_sign(code: &str) -> String {
    match code {
        "EUR" => "€".into(),
        "GBP" => "£".into(),
        "JPY" => "¥".into(),
        "USD" => "$".into(),
        _ => format!("{code}\u{a0}"),
    }
}

pub fn is_zero(amount: &str) -> bool {
    amount.bytes().all(|byte| matches!(byte, b'0' | b'.'))
}

/// The minor units of an amount that has its currency's decimals, as every amount on the wire has.
/// Unlike `Money`, it takes sums that are too large for one amount.
pub fn minor_units(amount: &str) -> Option<i128> {
    amount.replacen('.', "", 1).parse().ok()
}

/// `0.0095` as `0.95%`, with more decimals only where the rate has them.
pub fn percent(rate: &str) -> String {
    let (whole, fraction) = rate.split_once('.').unwrap_or((rate, ""));
    let fraction = format!("{:0<4}", fraction.trim_end_matches('0'));
    let (hundredths, rest) = fraction.split_at_checked(2).unwrap_or_default();
    format!("{:0>1}.{rest}%", format!("{whole}{hundredths}").trim_start_matches('0'))
}

/// `2 Mar 2023`, from a date or a UTC time.
pub fn day(date: &str) -> String {
    date_as(date, "%-d %b %Y")
}

/// `From 2 Mar 2023`, `Until 1 Apr 2023` or both. The first date there is counts as no start.
pub fn days(first: &str, last: Option<&str>) -> String {
    let has_start = first != FIRST_DATE.to_string();
    match last {
        Some(last) if has_start => format!("From {} until {}", day(first), day(last)),
        Some(last) => format!("Until {}", day(last)),
        None if has_start => format!("From {}", day(first)),
        None => "From the start".to_owned(),
    }
}

/// `Thu 2 Mar 2023`
pub fn weekday(date: &str) -> String {
    date_as(date, "%a %-d %b %Y")
}

/// `March 2023`, from `2023-03`.
pub fn month(month: &str) -> String {
    first_day(month).map_or_else(|| month.to_owned(), |day| day.strftime("%B %Y").to_string())
}

pub(super) fn first_day(month: &str) -> Option<Date> {
    format!("{month}-01").parse().ok()
}

pub(super) fn date_as(text: &str, pattern: &str) -> String {
    let date = text.get(..10).and_then(|date| date.parse::<Date>().ok());
    date.map_or_else(|| text.to_owned(), |date| date.strftime(pattern).to_string())
}

/// `07:00 UTC`
pub fn clock(time: &str) -> String {
    let parsed = time.parse::<Timestamp>();
    parsed.map_or_else(|_| time.to_owned(), |time| time.strftime("%H:%M UTC").to_string())
}

/// `2 Mar 2023, 07:00 UTC`
pub fn time(time: &str) -> String {
    format!("{}, {}", day(time), clock(time))
}

/// `On hold`, from `on_hold`.
pub fn words(name: &str) -> String {
    capitalised(&name.to_lowercase().replace('_', " "))
}

/// Gives a service's message a capital letter, unless it starts with a name such as `live_on`.
pub fn sentence(message: &str) -> String {
    let message = &in_plain_words(message);
    let first_word = message.split(' ').next().unwrap_or_default();
    let is_plain = first_word.chars().all(|letter| letter.is_ascii_lowercase());
    if is_plain { capitalised(message) } else { message.to_owned() }
}

/// Gives the console's words for the API's `disbursement` and `backfill`. A name such as
/// `disbursement_frequency`, or a user's text in quotes, stays.
pub fn in_plain_words(message: &str) -> String {
    let plain = |word: &str| match word.trim_end_matches([',', '.', ':', ';']) {
        "disbursement" | "disbursements" | "disbursement's" | "disbursements'" => {
            word.replace("disbursement", "payout")
        }
        _ => word.to_owned(),
    };
    let message = message.split(' ').map(plain).collect::<Vec<_>>().join(" ");
    message.replace("run it with backfill", "run it with “Catch up on history”")
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

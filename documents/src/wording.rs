//! Amounts, rates and dates as a person reads them.

use jiff::civil::Date;
use money::{Currency, Rate};

/// `−1,250.00`
pub fn amount(minor: i64, currency: Currency) -> String {
    grouped(&currency.format(minor))
}

/// `1,250.00 EUR`
pub fn money(minor: i64, currency: Currency) -> String {
    format!("{}\u{a0}{currency}", amount(minor, currency))
}

/// A decimal number with its thousands set apart, and with a true minus sign.
pub fn grouped(decimal: &str) -> String {
    let digits = decimal.trim_start_matches('-');
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let mut text = String::from(if digits.len() < decimal.len() { "−" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text + fraction
}

/// `0.215` as `21.5`.
pub fn percentage(rate: Rate) -> String {
    let (hundredfold, unit) = (u128::from(rate.numerator()) * 100, u128::from(rate.denominator()));
    let width = unit.ilog10() as usize;
    let text = format!("{}.{:0width$}", hundredfold / unit, hundredfold % unit);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `2 Mar 2023`
pub fn day(date: Date) -> String {
    date.strftime("%-d %b %Y").to_string()
}

/// `March 2023`
pub fn month(date: Date) -> String {
    date.strftime("%B %Y").to_string()
}

//! Reads amounts and percentages as people type them.

use money::{Currency, Number};
use platform::input::quoted;

use crate::Problem;

/// `1.234,50`, `1,234.50` and `1 234,5` as the API takes them. What could be read two ways, such
/// as `1.000` euros, is refused.
pub fn amount(field: &str, typed: &str, currency: Option<Currency>) -> Result<String, Problem> {
    let refuse =
        |why: &str| Problem::invalid("invalid_amount", format!("{field} {} {why}", quoted(typed)));
    let text: String = typed.chars().filter(|letter| !letter.is_whitespace()).collect();
    let Some(place) = text.rfind(['.', ',']) else { return Ok(text) };
    let (whole, rest) = text.split_at(place);
    let (mark, fraction) = rest.split_at(1);

    let is_grouping = whole.contains(mark);
    let (whole, fraction) = if is_grouping { (text.as_str(), "") } else { (whole, fraction) };
    let groups: Vec<_> = whole.trim_start_matches('-').split(['.', ',']).collect();
    let could_lead = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
    if groups.len() > 1 {
        let is_mixed = whole.contains('.') && whole.contains(',');
        if is_mixed || !could_lead || groups[1..].iter().any(|group| group.len() != 3) {
            return Err(refuse("is not an amount such as 1234.50"));
        }
    } else if could_lead && fraction.len() == 3 {
        let is_as_shown = mark == "." && currency.is_some_and(|it| it.decimals() == 3);
        if !is_as_shown {
            return Err(refuse("could be read two ways; write it without a thousands separator"));
        }
    }
    let whole = whole.replace(['.', ','], "");
    Ok(if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") })
}

/// `2,49` or `2.49%` as the fraction `0.0249`.
pub fn percentage(field: &str, typed: &str) -> Result<String, Problem> {
    let percent = typed.trim_end_matches('%').trim().replace(',', ".").parse::<Number>();
    let fraction = percent.and_then(|percent| Number::new(percent.digits(), percent.scale() + 2));
    fraction.map(|fraction| fraction.to_string()).map_err(|error| {
        Problem::invalid("invalid_rate", format!("{field} {} {error}", quoted(typed)))
    })
}

//! How a field of a request or a row changes a stored one. A field that is left out changes
//! nothing; these differ in what an empty one means.

use platform::error::Refusal;

pub const MAX_TEXT_CHARS: usize = 140;

pub fn filled(given: &Option<String>) -> Option<&str> {
    given.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// An empty one clears the field.
pub fn optional<T>(
    given: &Option<String>,
    stored: Option<T>,
    parse: impl FnOnce(&str) -> Result<T, Refusal>,
) -> Result<Option<T>, Refusal> {
    if given.is_none() {
        return Ok(stored);
    }
    filled(given).map(parse).transpose()
}

/// An empty one is refused.
pub fn required<T>(
    name: &str,
    given: &Option<String>,
    stored: Option<T>,
    parse: impl FnOnce(&str) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let value = optional(given, stored, parse)?;
    value.ok_or_else(|| Refusal::invalid("missing_value", format!("{name} is empty")))
}

/// An empty one sets the field back to its default.
pub fn defaulted<T: Default>(
    given: &Option<String>,
    stored: T,
    parse: impl FnOnce(&str) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    Ok(optional(given, Some(stored), parse)?.unwrap_or_default())
}

//! What spreadsheets do to ids.

use super::{amount::ungrouped, is_digits};

/// Whether a spreadsheet took the id for a number and wrote it as `1.23E+11`. Without a decimal
/// mark or a plus sign, as in `464366128e55`, it is ordinary hexadecimal.
pub fn is_damaged(id: &str) -> bool {
    if memchr::memchr3(b'+', b'.', b',', id.as_bytes()).is_none() {
        return false;
    }
    id.split_once(['e', 'E']).is_some_and(|(mantissa, exponent)| {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
        [whole, fraction, exponent.strip_prefix('+').unwrap_or(exponent)].into_iter().all(is_digits)
    })
}

/// Whether an id of digits was given a number's format, as in `114,985` or `114985.0`. Taken as
/// written, it would make a stored row look new.
pub fn is_formatted(id: &str) -> bool {
    if id.bytes().any(|byte| byte.is_ascii_alphabetic()) || id.is_empty() || is_digits(id) {
        return false;
    }
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| id.strip_suffix(zeros));
    ungrouped(whole.unwrap_or(id)).is_ok_and(|digits| is_digits(&digits))
}

/// Whether it is what a spreadsheet shows for a failed formula, or in too narrow a column.
pub fn is_error(id: &str) -> bool {
    /// The others end in `!` or `?` in every language, as `#REF!` and `#WERT!` do.
    const NOT_AVAILABLE: [&str; 5] = ["N/A", "NV", "N/D", "N/B", "I/T"];
    let Some(rest) = id.strip_prefix('#') else { return false };
    let is_shouted = rest.ends_with(['!', '?']) && !rest.contains(char::is_lowercase);
    is_shouted || NOT_AVAILABLE.contains(&rest) || rest.bytes().all(|byte| byte == b'#')
}

/// Takes the id out of `="000123"` or `'000123`, which keep a spreadsheet from dropping the zeros.
pub fn unwrapped(id: &str) -> &str {
    if let Some(digits) = id.strip_prefix('\'').filter(|rest| is_digits(rest)) {
        return digits;
    }
    let inside = id.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|inside| !inside.contains('"')).unwrap_or(id)
}

/// An id of digits alone is the same id without its leading zeros.
pub fn identity(id: &str) -> &str {
    if !id.starts_with('0') || !is_digits(id) {
        return id;
    }
    &id[id.find(|c| c != '0').unwrap_or(id.len() - 1)..]
}

//! Keeps users' text from running as a formula when a CSV is opened in a spreadsheet.

use std::borrow::Cow;

use money::Number;

/// Puts an apostrophe before a cell that a spreadsheet would run. A negative number stays as it is.
pub fn guard(cell: &str) -> Cow<'_, str> {
    if needs_guard(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// Undoes `guard`, for a file of ours that is sent back in.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

fn needs_guard(cell: &str) -> bool {
    // Looking past apostrophes makes `unguard` exact for text that starts with its own.
    let text = cell.trim_start_matches('\'');
    text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<Number>().is_err()
}

//! Keeps users' text from running as a formula when a CSV is opened in a spreadsheet.

use std::borrow::Cow;

use money::Number;

/// A spreadsheet that splits on semicolons or tabs starts a cell after each of these. Quotes do not
/// stop it, since to that spreadsheet they stand in the middle of a cell.
const CELL_BREAKS: [char; 4] = [';', '\t', '\r', '\n'];
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// Puts an apostrophe wherever a spreadsheet would start a formula. A negative number stays as it is.
pub fn guard(cell: &str) -> Cow<'_, str> {
    let guarded = change_inner_formulas(cell, |formula, text| text.extend(["'", formula]));
    if needs_guard(cell) { format!("'{guarded}").into() } else { guarded }
}

/// Undoes `guard` at the start of a cell, for a file of ours that is sent back in.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

/// Undoes `guard` within a cell. It comes before `unguard`.
pub fn unguard_inside(cell: &str) -> Cow<'_, str> {
    change_inner_formulas(cell, |formula, text| {
        text.push_str(formula.strip_prefix('\'').unwrap_or(formula));
    })
}

fn needs_guard(cell: &str) -> bool {
    // Looking past apostrophes makes `unguard` exact for text that starts with its own.
    let text = cell.trim_start_matches('\'');
    text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(FORMULA_STARTS) && text.parse::<Number>().is_err()
}

fn change_inner_formulas(cell: &str, write: impl Fn(&str, &mut String)) -> Cow<'_, str> {
    let parts = || cell.split_inclusive(CELL_BREAKS).enumerate();
    // Not even a number is spared here, since the rest of the row would join it.
    let is_formula = |(index, part): (usize, &str)| {
        let is_padding = |c: char| c == '\'' || c == '"' || c.is_whitespace();
        index > 0 && part.trim_start_matches(is_padding).starts_with(FORMULA_STARTS)
    };
    if !parts().any(is_formula) {
        return cell.into();
    }
    let mut text = String::new();
    for (index, part) in parts() {
        if is_formula((index, part)) {
            write(part, &mut text);
        } else {
            text.push_str(part);
        }
    }
    text.into()
}

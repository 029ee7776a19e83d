//! Records and tables as people read them.

use comfy_table::{CellAlignment, ContentLineStyle, LineStyle, Table, TableStyle};
use serde_json::Value;

/// Fields that hold money. A JSON number is a figure too, unless it is one of `ORDINALS`.
const AMOUNTS: &str = "amount amount_disbursed balance balance_after change commission debt \
    debt_in debt_out fee fees gross minimum minimum_fees minimum_monthly_fee monthly_fees_amount \
    order_fees refunded refunds source_amount target_amount total";
const ORDINALS: &str = "line sequence year";
/// What a run or a bank file left out can be thousands of rows, and would push its totals away.
const SKIPPED_SHOWN: usize = 20;

/// Headings that are shorter or clearer than the field's name.
const HEADINGS: [(&str, &str); 4] = [
    ("disbursement_frequency", "Frequency"),
    ("duration_ms", "Duration (ms)"),
    ("merchant_reference", "Merchant"),
    ("order_count", "Orders"),
];

const GAP: ContentLineStyle = ContentLineStyle::none().junction(' ');
const STYLE: TableStyle = TableStyle::new()
    .header_lines(GAP)
    .header_separator(LineStyle::none().fill('─').junction('─'))
    .content_lines(GAP);

/// Leaves out a column that is empty in every row.
pub fn table<'a>(fields: impl Iterator<Item = &'a str>, rows: &[Value]) -> String {
    let used = |field: &&str| rows.iter().any(|row| !cell(field, &row[*field]).is_empty());
    let fields: Vec<_> = fields.filter(used).collect();
    let mut table = Table::new();
    table.set_header(fields.iter().map(|field| heading(field)));
    table.add_rows(rows.iter().map(|row| fields.iter().map(|field| cell(field, &row[*field]))));
    for (column, field) in table.column_iter_mut().zip(&fields) {
        if rows.iter().any(|row| is_figure(field, &row[*field])) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    draw(table)
}

/// A line for each field that is set, then a titled section for each list or record inside.
pub fn record(value: &Value) -> String {
    let fields = || value.as_object().into_iter().flatten();
    let is_amount = |field, value: &Value| value.is_string() && is_figure(field, value);
    let amounts = fields().filter(|(field, value)| is_amount(field.as_str(), value));
    let width = amounts.map(|(field, value)| cell(field, value).len()).max().unwrap_or(0);
    let (mut lines, mut sections) = (Table::new(), String::new());
    for (field, value) in fields() {
        let title = heading(field);
        match value {
            Value::Object(_) => sections += &format!("\n\n{title}\n{}", record(value)),
            Value::Array(rows) => {
                if let Some(Value::Object(first)) = rows.first() {
                    let limit = if field == "skipped" { SKIPPED_SHOWN } else { usize::MAX };
                    let (shown, more) = rows.split_at(rows.len().min(limit));
                    let shown = table(first.keys().map(String::as_str), shown);
                    sections += &format!("\n\n{title}\n{shown}");
                    if !more.is_empty() {
                        sections += "\nThere are more. --json lists them.";
                    }
                }
            }
            _ => {
                let width = if is_amount(field, value) { width } else { 0 };
                let text = cell(field, value);
                if !text.is_empty() {
                    lines.add_row([title, format!("{text:>width$}")]);
                }
            }
        }
    }
    (draw(lines) + &sections).trim_start().to_owned()
}

fn draw(mut table: Table) -> String {
    table.load_style(STYLE);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((u16::from(index > 0), 0));
    }
    table.trim_fmt()
}

fn heading(field: &str) -> String {
    if let Some((_, heading)) = HEADINGS.iter().find(|(name, _)| *name == field) {
        return (*heading).to_owned();
    }
    let spell = |word: &str| match word {
        "bic" | "iban" | "ok" => word.to_uppercase(),
        word => harmless(word),
    };
    let mut words = field.split('_').map(spell).collect::<Vec<_>>().join(" ");
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
}

fn is_figure(field: &str, value: &Value) -> bool {
    let among = |names: &str| names.split(' ').any(|name| name == field);
    if value.is_number() { !among(ORDINALS) } else { value.is_string() && among(AMOUNTS) }
}

fn cell(field: &str, value: &Value) -> String {
    let text = match value {
        Value::Null => String::new(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => match text.parse::<jiff::Timestamp>() {
            Ok(time) if field == "at" || field.ends_with("_at") => format!("{time:.0}"),
            _ => harmless(text),
        },
        Value::Array(items) => {
            items.iter().map(|item| cell(field, item)).collect::<Vec<_>>().join("  ")
        }
        Value::Object(fields) => {
            fields.iter().map(|(field, value)| cell(field, value)).collect::<Vec<_>>().join(":")
        }
    };
    if is_figure(field, value) { grouped(&text) } else { text }
}

/// `-1234567.80` as `-1,234,567.80`.
fn grouped(figure: &str) -> String {
    let mut text = figure.to_owned();
    let start = usize::from(figure.starts_with('-'));
    let digits = figure[start..].bytes().take_while(u8::is_ascii_digit).count();
    for place in (3..digits).step_by(3) {
        text.insert(start + digits - place, ',');
    }
    text
}

pub fn figure(number: u64) -> String {
    grouped(&number.to_string())
}

/// `1 row`, `1,200 rows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", figure(number), if number == 1 { "" } else { "s" })
}

/// Spells out the characters that would steer a terminal, break a row or reverse its text.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

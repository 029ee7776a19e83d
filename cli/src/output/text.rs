//! Records and tables as people read them.

use comfy_table::{CellAlignment, ContentLineStyle, LineStyle, Table, TableStyle};
use gateway::{console::format::is_zero, text::grouped};
use proto::schema::{Kind, Message};
use serde_json::Value;

/// These can be thousands of rows, and would push the totals of a run or a bank file away.
const LONG_LISTS: [&str; 2] = ["skipped", "payments"];
const LONG_LIST_SHOWN: usize = 20;
/// A table within a record that has more columns than this leaves out its amounts of zero.
const MAX_INNER_COLUMNS: usize = 10;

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

/// A field, with what its .proto file says of it.
#[derive(Clone, Copy)]
struct Column<'a> {
    name: &'a str,
    kind: Kind,
    /// The message that it holds, or holds a list of.
    inner: Option<&'static Message>,
}

impl<'a> Column<'a> {
    fn of(schema: Option<&Message>, name: &'a str) -> Self {
        let fields = schema.map(Message::json_fields).unwrap_or_default();
        let field = fields.into_iter().find(|field| field.name == name);
        Self {
            name,
            kind: field.map_or(Kind::Plain, |field| field.kind),
            inner: field.and_then(|field| field.message()),
        }
    }

    fn is_figure(self, value: &Value) -> bool {
        if value.is_number() { self.kind != Kind::Ordinal } else { self.is_amount(value) }
    }

    fn is_amount(self, value: &Value) -> bool {
        value.is_string() && self.kind == Kind::Amount
    }

    /// For a field of the record in this cell, such as a tier's fixed part of zero.
    fn can_leave_out(self, name: &str, value: &Value) -> bool {
        let field = self.inner.and_then(|record| record.field(name));
        let is_optional = field.is_some_and(|field| !field.required);
        value.is_null() || (is_optional && value.as_str().is_some_and(is_zero))
    }

    fn cell(self, value: &Value) -> String {
        let text = match value {
            Value::Null => String::new(),
            Value::Bool(true) => "yes".to_owned(),
            Value::Bool(false) => "no".to_owned(),
            Value::Number(number) => number.to_string(),
            Value::String(text) => match text.parse::<jiff::Timestamp>() {
                Ok(time) if self.kind == Kind::Time => format!("{time:.0}"),
                _ => harmless(text),
            },
            Value::Array(items) => {
                items.iter().map(|item| self.cell(item)).collect::<Vec<_>>().join("  ")
            }
            // Not grouped, since a tier is shown as it is typed.
            Value::Object(fields) => {
                let set = fields.iter().filter(|(name, value)| !self.can_leave_out(name, value));
                let cells = set.map(|(name, value)| Column::of(None, name).cell(value));
                cells.collect::<Vec<_>>().join(":")
            }
        };
        if self.is_figure(value) { grouped(text) } else { text }
    }
}

/// Leaves out a column that is empty in every row, or that ends in `?` and is zero in every row.
pub fn table<'a>(
    fields: impl Iterator<Item = &'a str>,
    rows: &[Value],
    schema: Option<&Message>,
) -> String {
    let mut columns = Vec::new();
    for field in fields {
        let column = Column::of(schema, field.trim_end_matches('?'));
        let hides_zero = field.ends_with('?');
        let mut cells = rows.iter().map(|row| column.cell(&row[column.name]));
        if cells.any(|cell| if hides_zero { !is_zero(&cell) } else { !cell.is_empty() }) {
            columns.push(column);
        }
    }
    let mut table = Table::new();
    table.set_header(columns.iter().map(|column| heading(column.name)));
    for row in rows {
        table.add_row(columns.iter().map(|column| column.cell(&row[column.name])));
    }
    for (drawn, column) in table.column_iter_mut().zip(&columns) {
        if rows.iter().any(|row| column.is_figure(&row[column.name])) {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
    }
    draw(table)
}

/// A line for each field that is set, then a titled section for each list or record inside.
pub fn record(record: &Value, schema: Option<&Message>) -> String {
    let fields = record.as_object().into_iter().flatten();
    let fields: Vec<_> = fields.map(|(name, value)| (Column::of(schema, name), value)).collect();
    let amounts = fields.iter().filter(|(column, value)| column.is_amount(value));
    let amount_width = amounts.map(|(column, value)| column.cell(value).len()).max().unwrap_or(0);
    let mut lines = Table::new();
    let mut sections = String::new();
    for (column, value) in fields {
        let title = heading(column.name);
        match value {
            Value::Object(_) => {
                sections += &format!("\n\n{title}\n{}", self::record(value, column.inner));
            }
            Value::Array(rows) if rows.first().is_some_and(Value::is_object) => {
                sections += &format!("\n\n{title}\n{}", inner_table(column, rows));
            }
            _ => {
                let width = if column.is_amount(value) { amount_width } else { 0 };
                let text = column.cell(value);
                if !text.is_empty() {
                    lines.add_row([title, format!("{text:>width$}")]);
                }
            }
        }
    }
    (draw(lines) + &sections).trim_start().to_owned()
}

fn inner_table(column: Column, rows: &[Value]) -> String {
    let limit = if LONG_LISTS.contains(&column.name) { LONG_LIST_SHOWN } else { usize::MAX };
    let (shown, more) = rows.split_at(rows.len().min(limit));
    let fields = rows[0].as_object().into_iter().flat_map(|first| first.keys());
    // A run's totals have more amounts than fit on a screen, and most of them are usually zero.
    let is_amount = |name: &str| Column::of(column.inner, name).kind == Kind::Amount;
    let is_wide = fields.clone().count() > MAX_INNER_COLUMNS;
    let marked =
        |name: &String| if is_wide && is_amount(name) { format!("{name}?") } else { name.clone() };
    let fields: Vec<_> = fields.map(marked).collect();
    let table = table(fields.iter().map(String::as_str), shown, column.inner);
    if more.is_empty() { table } else { table + "\nThere are more. --json lists them." }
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
        "bic" | "iban" | "ok" | "vat" => word.to_uppercase(),
        word => harmless(word),
    };
    let mut words = field.split('_').map(spell).collect::<Vec<_>>().join(" ");
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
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

//! A report's rows as a table. The .proto files say which fields are amounts, dates and counts.

use proto::schema::{Described, Kind};
use serde::Serialize;
use serde_json::{Value, json};

use crate::console::format::{self, Figure};

/// A field, and what a person calls it.
pub type Column = (&'static str, &'static str);

#[derive(Default)]
pub struct Table {
    pub title: String,
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
    /// What to say in place of no rows.
    pub when_empty: &'static str,
    /// Whether it is one page of a list, and where the next starts.
    pub is_paged: bool,
    pub next_cursor: Option<String>,
}

pub struct Heading {
    pub label: String,
    holds_numbers: bool,
    is_lesser: bool,
}

impl Heading {
    fn new(label: &str, holds_numbers: bool) -> Self {
        Self { label: label.to_owned(), holds_numbers, is_lesser: false }
    }

    /// Those of every cell in its column.
    pub fn classes(&self) -> &'static str {
        match (self.holds_numbers, self.is_lesser) {
            (true, true) => "number lesser",
            (true, false) => "number",
            (false, true) => "lesser",
            (false, false) => "",
        }
    }
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub figure: Option<Figure>,
    pub is_number: bool,
    pub is_id: bool,
}

impl Cell {
    fn text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn of<Row: Described>(row: &Value, field: &str) -> Self {
        let kind = Row::schema().field(field).map(|field| field.kind);
        match (&row[field], kind) {
            (Value::String(amount), Some(Kind::Amount)) => {
                let figure = format::money(amount, row["currency"].as_str().unwrap_or_default());
                Self { figure: Some(figure), is_number: true, ..Self::default() }
            }
            (Value::String(day), Some(Kind::Date)) => Self::text(format::day(day)),
            (Value::String(month), Some(Kind::Month)) => Self::text(format::month(month)),
            (Value::String(time), Some(Kind::Time)) => Self::text(format::time(time)),
            (Value::String(word), _) if ["kind", "status"].contains(&field) => {
                Self::text(format::words(word))
            }
            (Value::String(id), Some(Kind::Id)) => Self { is_id: true, ..Self::text(id.clone()) },
            (Value::String(text), _) => Self::text(text.clone()),
            (Value::Number(count), _) => {
                Self { is_number: true, ..Self::text(format::count(count)) }
            }
            (Value::Array(names), _) => {
                let names = names.iter().filter_map(Value::as_str).collect::<Vec<_>>();
                Self::text(format::words(&names.join(", ")))
            }
            _ => Self::default(),
        }
    }
}

impl Table {
    /// A line for each row.
    pub fn of<Row: Serialize + Described>(title: &str, rows: &[Row], columns: &[Column]) -> Self {
        let line = |row: &Row| {
            let row = json!(row);
            columns.iter().map(|(field, _)| Cell::of::<Row>(&row, field)).collect()
        };
        let rows: Vec<Vec<Cell>> = rows.iter().map(line).collect();
        let heading = |(place, (_, label)): (usize, &Column)| {
            Heading::new(label, rows.iter().any(|row| row[place].is_number))
        };
        let headings = columns.iter().enumerate().map(heading).collect();
        Self { title: title.to_owned(), headings, rows, ..Self::default() }
    }

    /// A line for each figure, and a column for each row, which is one currency.
    pub fn by_currency<Row: Serialize + Described>(
        title: &str,
        rows: &[Row],
        figures: &[Column],
    ) -> Self {
        let rows: Vec<Value> = rows.iter().map(|row| json!(row)).collect();
        let currency =
            |row: &Value| Heading::new(row["currency"].as_str().unwrap_or_default(), true);
        let line = |(field, label): &Column| {
            let cells =
                rows.iter().map(|row| Cell { is_number: true, ..Cell::of::<Row>(row, field) });
            [Cell::text((*label).to_owned())].into_iter().chain(cells).collect()
        };
        let first = Heading::new("Figure", false);
        Self {
            title: title.to_owned(),
            headings: [first].into_iter().chain(rows.iter().map(currency)).collect(),
            rows: figures.iter().filter(|_| !rows.is_empty()).map(line).collect(),
            ..Self::default()
        }
    }

    /// The columns that a phone leaves out, to make room for the amounts.
    pub fn lesser(mut self, labels: &[&str]) -> Self {
        for heading in &mut self.headings {
            heading.is_lesser = labels.contains(&heading.label.as_str());
        }
        self
    }

    pub fn or_else(self, when_empty: &'static str) -> Self {
        Self { when_empty, ..self }
    }

    pub fn paged(self, next_cursor: Option<String>) -> Self {
        Self { is_paged: true, next_cursor, ..self }
    }
}

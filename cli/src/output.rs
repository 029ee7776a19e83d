//! Results go to standard output in the chosen format. Everything else goes to standard error.

mod text;

use std::{
    fmt::Display,
    io::{self, BufWriter, Stdout, Write},
    time::Duration,
};

use gateway::csv::Sheet;
pub use gateway::text::{counted, grouped};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use proto::schema::{Described, Message};
use serde::Serialize;
use serde_json::{Value, json};
use text::harmless;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
}

/// How one kind of row is listed.
pub struct View {
    /// The fields in a table, between spaces. One that ends in `?` is left out where it is zero in
    /// every row. CSV and JSON have every field.
    columns: &'static str,
    /// None for rows that are no message of the API.
    row: Option<fn() -> &'static Message>,
    /// What to say in place of an empty table.
    when_empty: &'static str,
}

impl View {
    pub const fn of<Row: Described>(columns: &'static str, when_empty: &'static str) -> Self {
        Self { columns, row: Some(Row::schema), when_empty }
    }

    /// For rows that the command makes itself, and that have no other fields than `columns`.
    pub const fn plain(columns: &'static str) -> Self {
        Self { columns, row: None, when_empty: "" }
    }

    fn schema(&self) -> Option<&'static Message> {
        self.row.map(|schema| schema())
    }

    fn sheet(&self) -> Sheet {
        match self.schema() {
            Some(row) => Sheet::of(row, &[]),
            None => Sheet::new(self.columns.split(' ').map(str::to_owned).collect()),
        }
    }
}

/// Standard output. Once its reader has gone it drops what is written, so that `remit verify |
/// head -1` is quiet and still has the exit code of the check.
pub struct Output {
    pub format: Format,
    stdout: BufWriter<Stdout>,
    closed: bool,
}

impl Output {
    pub fn new(format: Format) -> Self {
        Self { format, stdout: BufWriter::new(io::stdout()), closed: false }
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn line(&mut self, line: impl Display) -> io::Result<()> {
        writeln!(self, "{}", harmless(&line.to_string()))?;
        self.flush()
    }

    pub fn record<T: Serialize + Described>(&mut self, record: &T) -> anyhow::Result<()> {
        self.answer(&json!(record), Some(T::schema()))
    }

    /// `schema` tells a table which fields are amounts, and which are times.
    pub fn answer(&mut self, answer: &Value, schema: Option<&Message>) -> anyhow::Result<()> {
        match self.format {
            Format::Table => writeln!(self, "{}", text::record(answer, schema))?,
            Format::Json => writeln!(self, "{answer:#}")?,
            Format::Csv => {
                let fields = answer.as_object().into_iter().flat_map(|fields| fields.keys());
                let mut sheet = Sheet::new(fields.cloned().collect());
                self.write_all(&sheet.write(std::slice::from_ref(answer))?)?;
            }
        }
        Ok(self.flush()?)
    }

    /// An answer that is mostly one list, under `field`. JSON keeps the whole answer.
    pub fn rows_of(&mut self, answer: &Value, field: &str, view: &View) -> anyhow::Result<()> {
        if self.format == Format::Json {
            return self.answer(answer, None);
        }
        let mut listing = self.listing(view)?;
        listing.add(answer[field].as_array().cloned().unwrap_or_default())?;
        listing.finish()
    }

    pub fn listing<'a>(&'a mut self, view: &'a View) -> anyhow::Result<Listing<'a>> {
        let mut sheet = view.sheet();
        match self.format {
            Format::Table => {}
            Format::Json => write!(self, "{{\"data\": [")?,
            Format::Csv => self.write_all(&sheet.write(&[])?)?,
        }
        Ok(Listing { out: self, view, sheet, table_rows: Vec::new(), separator: "" })
    }

    /// A next step, which only a person needs.
    pub fn hint(&self, hint: impl Display) {
        if self.format == Format::Table && !self.closed {
            note("");
            note(hint);
        }
    }

    fn unless_closed<T>(&mut self, written: io::Result<T>, dropped: T) -> io::Result<T> {
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.closed = true;
                Ok(dropped)
            }
            written => written,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.stdout.write(bytes);
        self.unless_closed(written, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.stdout.flush();
        self.unless_closed(flushed, ())
    }
}

/// A list on its way out. CSV and JSON are written page by page; a table needs all its rows first.
pub struct Listing<'a> {
    pub out: &'a mut Output,
    view: &'a View,
    sheet: Sheet,
    table_rows: Vec<Value>,
    separator: &'static str,
}

impl Listing<'_> {
    pub fn add(&mut self, rows: Vec<Value>) -> anyhow::Result<()> {
        match self.out.format {
            Format::Table => self.table_rows.extend(rows),
            Format::Json => {
                for row in rows {
                    write!(self.out, "{}\n  {row}", self.separator)?;
                    self.separator = ",";
                }
            }
            Format::Csv => {
                self.out.write_all(&self.sheet.write(&rows)?)?;
                self.out.flush()?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> anyhow::Result<()> {
        match self.out.format {
            Format::Table if self.table_rows.is_empty() => note(self.view.when_empty),
            Format::Table => {
                let columns = self.view.columns.split(' ');
                writeln!(
                    self.out,
                    "{}",
                    text::table(columns, &self.table_rows, self.view.schema())
                )?;
            }
            Format::Json => writeln!(self.out, "\n]}}")?,
            Format::Csv => {}
        }
        Ok(self.out.flush()?)
    }
}

/// One line on standard error.
pub fn note(message: impl Display) {
    // With standard error closed there is no one left to tell.
    let _ = writeln!(io::stderr(), "{}", harmless(&message.to_string()));
}

/// Drawn only on a terminal, and cleared when dropped. Without a length it is a spinner.
pub fn progress(doing: &'static str, length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{spinner} {msg} {bar:30} {percent}% {elapsed}"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}"),
    };
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style);
    }
    let bar = bar.with_message(doing).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

//! Results go to standard output in the chosen format. Everything else goes to standard error.

mod text;

use std::{
    fmt::Display,
    io::{self, BufWriter, Stdout, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use platform::spreadsheet;
use serde::Serialize;
use serde_json::{Value, json};
use text::harmless;
pub use text::{count, figure};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
}

/// How one kind of row is listed.
pub struct View {
    /// The fields in a table, between spaces. CSV and JSON have them all.
    columns: &'static str,
    blank_row: fn() -> Value,
    /// What to say in place of an empty table.
    when_empty: &'static str,
}

impl View {
    pub const fn of<Row: Default + Serialize>(
        columns: &'static str,
        when_empty: &'static str,
    ) -> Self {
        Self { columns, blank_row: || json!(Row::default()), when_empty }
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

    pub fn record(&mut self, record: &impl Serialize) -> anyhow::Result<()> {
        let record = json!(record);
        match self.format {
            Format::Table => writeln!(self, "{}", text::record(&record))?,
            Format::Json => writeln!(self, "{record:#}")?,
            Format::Csv => {
                let fields = field_names(&record);
                self.line(fields.join(","))?;
                self.csv(&fields, &[record])?;
            }
        }
        Ok(self.flush()?)
    }

    /// An answer that is mostly one list, under `field`. JSON keeps the whole answer.
    pub fn rows_of(&mut self, answer: &Value, field: &str, view: &View) -> anyhow::Result<()> {
        if self.format == Format::Json {
            return self.record(answer);
        }
        let mut listing = self.listing(view)?;
        listing.add(answer[field].as_array().cloned().unwrap_or_default())?;
        listing.finish()
    }

    pub fn listing<'a>(&'a mut self, view: &'a View) -> anyhow::Result<Listing<'a>> {
        let fields = field_names(&(view.blank_row)());
        match self.format {
            Format::Table => {}
            Format::Json => write!(self, "{{\"data\": [")?,
            Format::Csv => self.line(fields.join(","))?,
        }
        Ok(Listing { out: self, view, fields, table_rows: Vec::new(), separator: "" })
    }

    /// A next step, which only a person needs.
    pub fn hint(&self, hint: impl Display) {
        if self.format == Format::Table && !self.closed {
            note("");
            note(hint);
        }
    }

    fn csv(&mut self, fields: &[String], rows: &[Value]) -> anyhow::Result<()> {
        let mut csv = csv::Writer::from_writer(self);
        for row in rows {
            csv.write_record(fields.iter().map(|field| csv_cell(&row[field])))?;
        }
        Ok(csv.flush()?)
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
    fields: Vec<String>,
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
            Format::Csv => self.out.csv(&self.fields, &rows)?,
        }
        Ok(())
    }

    pub fn finish(self) -> anyhow::Result<()> {
        match self.out.format {
            Format::Table if self.table_rows.is_empty() => note(self.view.when_empty),
            Format::Table => {
                let columns = self.view.columns.split(' ');
                writeln!(self.out, "{}", text::table(columns, &self.table_rows))?;
            }
            Format::Json => writeln!(self.out, "\n]}}")?,
            Format::Csv => {}
        }
        Ok(self.out.flush()?)
    }
}

fn field_names(record: &Value) -> Vec<String> {
    record.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect()
}

fn csv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => spreadsheet::guard(text).into_owned(),
        other => other.to_string(),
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

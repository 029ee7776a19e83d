//! Lists and reports as CSV, with the columns in the order of their JSON fields.

use std::borrow::Cow;

use axum::response::Response;
use bytes::Bytes;
use futures::StreamExt;
use platform::spreadsheet::guard;
use proto::schema::Message;
use serde_json::Value;

use crate::{
    Problem,
    streaming::{self, Pieces},
};

pub const MEDIA_TYPE: &str = "text/csv; charset=utf-8";

/// A file of the rows of all `pages`.
pub async fn download(
    filename: &str,
    mut sheet: Sheet,
    pages: Pieces<Vec<Value>>,
) -> Result<Response, Problem> {
    let pieces = pages.map(move |rows| sheet.write(&rows?).map_err(Problem::internal)).boxed();
    Ok(streaming::attachment(filename, streaming::respond(MEDIA_TYPE, pieces).await?))
}

/// Writes a header, and then rows, so that no cell runs as a formula.
pub struct Sheet {
    columns: Vec<String>,
    has_header: bool,
}

impl Sheet {
    pub fn new(columns: Vec<String>) -> Self {
        Self { columns, has_header: false }
    }

    /// The columns come from the message and not from a row, so that an empty list has them too.
    /// `without` names fields that get none.
    pub fn of(row: &Message, without: &[&str]) -> Self {
        let names = row.json_fields().into_iter().map(|field| field.name);
        Self::new(names.filter(|name| !without.contains(name)).map(str::to_owned).collect())
    }

    pub fn write(&mut self, rows: &[Value]) -> anyhow::Result<Bytes> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        if !self.has_header {
            writer.write_record(&self.columns)?;
            self.has_header = true;
        }
        for row in rows {
            for column in &self.columns {
                writer.write_field(cell(&row[column]).as_bytes())?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(writer.into_inner()?.into())
    }
}

/// A list within a row, such as a plan's tiers, is written as JSON.
fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => guard(text),
        other => guard(&other.to_string()).into_owned().into(),
    }
}

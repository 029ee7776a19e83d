//! Lists and reports as CSV, with the columns in the order of their JSON fields.

use std::borrow::Cow;

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::StreamExt;
use http::header::CONTENT_TYPE;
use platform::spreadsheet::guard;
use serde::Serialize;
use serde_json::Value;
use utoipa::{
    PartialSchema,
    openapi::{RefOr, Schema},
};

use crate::{
    Problem,
    streaming::{self, Pieces},
};

pub const MEDIA_TYPE: &str = "text/csv; charset=utf-8";

/// A file of rows that are all at hand. `without` names fields that get no column.
pub fn table<Row: Serialize + PartialSchema>(
    filename: &str,
    without: &[&str],
    rows: &[Row],
) -> Result<Response, Problem> {
    let text = Sheet::of::<Row>(without).write(rows)?;
    Ok(streaming::attachment(filename, ([(CONTENT_TYPE, MEDIA_TYPE)], text).into_response()))
}

/// A file of every page that `streaming::pages` gives.
pub async fn download<Row: Serialize + PartialSchema + 'static>(
    filename: &str,
    pages: Pieces<Vec<Row>>,
) -> Result<Response, Problem> {
    let mut sheet = Sheet::of::<Row>(&[]);
    let pieces = pages.map(move |rows| sheet.write(&rows?)).boxed();
    Ok(streaming::attachment(filename, streaming::respond(MEDIA_TYPE, pieces).await?))
}

/// Writes a header, and then rows, so that no cell runs as a formula.
pub struct Sheet {
    columns: Vec<String>,
    started: bool,
}

impl Sheet {
    /// The columns come from the type and not from a row, so that an empty list has a header too.
    pub fn of<Row: PartialSchema>(without: &[&str]) -> Self {
        let mut columns: Vec<String> = match Row::schema() {
            RefOr::T(Schema::Object(object)) => object.properties.keys().cloned().collect(),
            _ => Vec::new(),
        };
        columns.retain(|column| !without.contains(&column.as_str()));
        Self { columns, started: false }
    }

    pub fn write<Row: Serialize>(&mut self, rows: &[Row]) -> Result<Bytes, Problem> {
        self.write_values(&mut rows.iter().map(serde_json::to_value)).map_err(Problem::internal)
    }

    fn write_values(
        &mut self,
        rows: &mut dyn Iterator<Item = serde_json::Result<Value>>,
    ) -> anyhow::Result<Bytes> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        if !std::mem::replace(&mut self.started, true) {
            writer.write_record(&self.columns)?;
        }
        for row in rows {
            let row = row?;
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
        other => other.to_string().into(),
    }
}

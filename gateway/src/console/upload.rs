//! Starts the dry run of a file, from the upload form or from an earlier import.

use axum::extract::{Multipart, multipart::Field};
use futures::TryStreamExt;
use proto::{
    common::Chunk,
    imports::{Import, ImportOptions},
};
use serde::{Deserialize, Serialize};

use super::pages::given;
use crate::{
    Problem, Session,
    streaming::Pieces,
    upload::{self, broken_off, check_size},
};

/// The form has no limit of its own, since it holds the file.
const MAX_OPTIONS: usize = 16;
const MAX_OPTION_BYTES: u64 = 256;

/// How to read a file, as the form has it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub kind: String,
    pub encoding: String,
    pub date_order: String,
    pub decimal: String,
    pub currency: String,
    pub update: bool,
    pub append: bool,
}

impl Options {
    fn dry_run(&self, filename: Option<String>) -> ImportOptions {
        ImportOptions {
            kind: self.kind.clone(),
            filename,
            dry_run: Some(true),
            update: self.update.then_some(true),
            append: self.append.then_some(true),
            encoding: given(&self.encoding),
            date_order: given(&self.date_order),
            decimal: given(&self.decimal),
            currency: given(&self.currency),
            ..Default::default()
        }
    }

    async fn set(&mut self, mut field: Field<'_>) -> Result<(), Problem> {
        let mut bytes = Vec::new();
        while let Some(piece) = field.chunk().await.map_err(broken_off)? {
            check_size((bytes.len() + piece.len()) as u64, MAX_OPTION_BYTES)?;
            bytes.extend_from_slice(&piece);
        }
        let value = String::from_utf8_lossy(&bytes).into_owned();
        match field.name().unwrap_or_default() {
            "kind" => self.kind = value,
            "encoding" => self.encoding = value,
            "date_order" => self.date_order = value,
            "decimal" => self.decimal = value,
            "currency" => self.currency = value,
            "update" => self.update = value == "true",
            "append" => self.append = value == "true",
            _ => {}
        }
        Ok(())
    }
}

/// Fills `options` from the fields that come before the file, then passes the file on.
pub async fn from_form(
    session: &Session,
    mut form: Multipart,
    options: &mut Options,
) -> Result<Import, Problem> {
    let limit = session.require("upload_import")?;
    for _ in 0..=MAX_OPTIONS {
        let Some(field) = form.next_field().await.map_err(broken_off)? else { break };
        if field.name() == Some("file") {
            let options = options.dry_run(field.file_name().and_then(given));
            return upload::send(session, options, field, limit).await;
        }
        options.set(field).await?;
    }
    Err(Problem::invalid("missing_file", "choose a file to import"))
}

pub async fn again(
    session: &Session,
    options: &Options,
    filename: Option<String>,
    file: Pieces<Chunk>,
) -> Result<Import, Problem> {
    let limit = session.require("upload_import")?;
    upload::send(session, options.dry_run(filename), file.map_ok(|chunk| chunk.data), limit).await
}

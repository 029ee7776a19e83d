//! Starts the dry run of a file, from the upload form or from an earlier import.

use axum::extract::{Multipart, multipart::Field};
use futures::TryStreamExt;
use proto::{
    common::Chunk,
    imports::{Import, ImportOptions},
};

use super::pages::given;
use crate::{
    Problem, Session,
    streaming::Pieces,
    upload::{self, broken_off, check_size},
};

/// The form has no limit of its own, since it holds the file.
const MAX_OPTIONS: usize = 16;
const MAX_OPTION_BYTES: u64 = 1024;

/// Fills `options` from the fields that come before the file, then passes the file on.
pub async fn from_form(
    session: &Session,
    mut form: Multipart,
    options: &mut ImportOptions,
) -> Result<Import, Problem> {
    let limit = session.require("upload_import")?;
    for _ in 0..=MAX_OPTIONS {
        let Some(field) = form.next_field().await.map_err(broken_off)? else { break };
        if field.name() == Some("file") {
            options.filename = field.file_name().and_then(given);
            return upload::send(session, dry_run(options), field, limit).await;
        }
        read_option(options, field).await?;
    }
    Err(Problem::invalid("missing_file", "choose a file to import"))
}

pub async fn again(
    session: &Session,
    options: &ImportOptions,
    file: Pieces<Chunk>,
) -> Result<Import, Problem> {
    let limit = session.require("upload_import")?;
    upload::send(session, dry_run(options), file.map_ok(|chunk| chunk.data), limit).await
}

fn dry_run(options: &ImportOptions) -> ImportOptions {
    ImportOptions { dry_run: Some(true), ..options.clone() }
}

async fn read_option(options: &mut ImportOptions, mut field: Field<'_>) -> Result<(), Problem> {
    let mut bytes = Vec::new();
    while let Some(piece) = field.chunk().await.map_err(broken_off)? {
        check_size((bytes.len() + piece.len()) as u64, MAX_OPTION_BYTES)?;
        bytes.extend_from_slice(&piece);
    }
    let Some(value) = given(&String::from_utf8_lossy(&bytes)) else { return Ok(()) };
    match field.name().unwrap_or_default() {
        "kind" => options.kind = value,
        "profile" => options.profile = Some(value),
        "update" => options.update = Some(value == "true"),
        "append" => options.append = Some(value == "true"),
        name => drop(options.set_named(name, value)),
    }
    Ok(())
}

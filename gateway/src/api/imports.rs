//! Imports and the forecast.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use proto::{
    common::RecordId,
    imports::{Import, ImportOptions, ImportPageRequest, RowProblemList},
    rpc::{collections, import_profiles, imports},
};

use super::{Call, operation::Switch, prelude::*, reply::Success, rows::List};
use crate::{Problem, Session, csv, streaming, upload};

const ANY_FILE: &str = "application/octet-stream";
const MAX_FILE_BYTES: u64 = 2 << 30;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("upload_import", "/v1/imports/{kind}", STAFF_OR_INGEST)
            .handled_by(upload_import)
            .takes_file(MAX_FILE_BYTES)
            .summary("Import a file")
            .describe(
                "The body is the file: CSV, .xlsx or a bank's own, which may be gzipped. A bad row \
                 is rejected alone, and a row that is already stored counts as a duplicate. A file \
                 that cannot be read at all is 422. `profile` and the options after it say how to \
                 read a shop's or a processor's export.",
            )
            .with(Switch::Wait)
            .answers(finished())
            .answers(stored())
            .refuses(&[RULE])
            .slow(),
        get("list_imports", "/v1/imports", STAFF_OR_INGEST)
            .calls(imports::LIST_IMPORTS, Reply::Rows)
            .summary("List imports"),
        get("get_import", "/v1/imports/{id}", STAFF_OR_INGEST)
            .calls(imports::GET_IMPORT, Reply::Record)
            .summary("Get an import and its progress"),
        get("list_import_errors", "/v1/imports/{id}/errors", STAFF_OR_INGEST)
            .handled_by(list_errors)
            .uses(imports::LIST_ERRORS)
            .uses(imports::DOWNLOAD_ERRORS)
            .summary("List rejected rows")
            .describe("As CSV, each row is whole, so the file can be mended and sent in again.")
            .answers_rows::<RowProblemList>(),
        get("list_import_warnings", "/v1/imports/{id}/warnings", STAFF_OR_INGEST)
            .calls(imports::LIST_WARNINGS, Reply::Rows)
            .summary("List warnings"),
        get("list_import_skipped", "/v1/imports/{id}/skipped", STAFF_OR_INGEST)
            .calls(imports::LIST_SKIPPED, Reply::Rows)
            .summary("List the rows that an option skipped"),
        get("download_import", "/v1/imports/{id}/file", STAFF_OR_INGEST)
            .handled_by(download)
            .uses(imports::DOWNLOAD_FILE)
            .summary("Download the file as it was sent")
            .answers(Success::file(ANY_FILE)),
        post("confirm_import", "/v1/imports/{id}/confirm", STAFF_OR_INGEST)
            .handled_by(confirm)
            .uses(imports::CONFIRM_IMPORT)
            .summary("Import a dry run's file")
            .describe("Saves sending the file again. A repeat gives the same import.")
            .with(Switch::Wait)
            .answers(finished())
            .answers(stored())
            .refuses(&[CONFLICT, RULE])
            .slow(),
        post("void_import", "/v1/imports/{id}/void", ADMIN)
            .calls(imports::VOID_IMPORT_ROWS, Reply::Record)
            .summary("Void an import of orders, refunds or adjustments")
            .describe(
                "Removes what it stored. 409 if any of that is paid, refunded or reversed, and \
                 without `confirm` if a later import counted some of its rows as duplicates.",
            )
            .example(r#"{"confirm": false}"#)
            .refuses(&[CONFLICT, RULE])
            .slow(),
        post("dismiss_import", "/v1/imports/{id}/dismiss", STAFF)
            .calls(imports::DISMISS_IMPORT, Reply::Record)
            .summary("Say that an import's failure or rejected rows need nothing more")
            .describe("It then leaves the list of `unresolved` imports, as a mended one does."),
        get("list_import_profiles", "/v1/import-profiles", STAFF)
            .calls(import_profiles::LIST_IMPORT_PROFILES, Reply::Rows)
            .summary("List import profiles"),
        get("get_import_profile", "/v1/import-profiles/{name}", STAFF)
            .calls(import_profiles::GET_IMPORT_PROFILE, Reply::Record)
            .summary("Get an import profile"),
        put("save_import_profile", "/v1/import-profiles/{name}", STAFF)
            .calls(import_profiles::SAVE_IMPORT_PROFILE, Reply::Record)
            .summary("Save an import profile")
            .describe("Replaces one of the same name. A built-in profile cannot be changed.")
            .example(r#"{"options": {"column.amount": "Total", "keep.State": "paid"}}"#)
            .refuses(&[CONFLICT, RULE]),
        delete("delete_import_profile", "/v1/import-profiles/{name}", STAFF)
            .calls(import_profiles::DELETE_IMPORT_PROFILE, Reply::NoContent)
            .summary("Delete an import profile")
            .refuses(&[CONFLICT]),
        get("get_forecast", "/v1/forecast", STAFF)
            .calls(collections::GET_FORECAST, Reply::Rows)
            .summary("Forecast collections by day and merchant"),
    ]
}

fn finished() -> Success {
    Success::json::<Import>(StatusCode::OK, "With `wait=true`: the finished import.")
}

fn stored() -> Success {
    Success::json::<Import>(StatusCode::ACCEPTED, "The file is stored, and will be read.")
}

async fn upload_import(mut call: Call, options: ImportOptions) -> Result<Response, Problem> {
    let wait = call.wants_to_wait()?;
    let file = call.take_body();
    let import = upload::send(&call.session, options, file, call.body_limit).await?;
    started(&call.session, import, wait).await
}

async fn confirm(call: Call, id: RecordId) -> Result<Response, Problem> {
    let wait = call.wants_to_wait()?;
    let import = call.session.call(imports::CONFIRM_IMPORT, id).await?;
    started(&call.session, import, wait).await
}

async fn started(session: &Session, import: Import, wait: bool) -> Result<Response, Problem> {
    let import = if wait { upload::finished(session, import).await? } else { import };
    let status = if wait { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, Json(upload::unless_failed(import)?)).into_response())
}

async fn list_errors(call: Call, page: ImportPageRequest) -> Result<Response, Problem> {
    if !call.wants_csv()? {
        return List::of(imports::LIST_ERRORS.method)?.answer(call).await;
    }
    let name = call.csv_name();
    let chunks = call.session.download(imports::DOWNLOAD_ERRORS, RecordId { id: page.id }).await?;
    streaming::file(&name, csv::MEDIA_TYPE, chunks).await
}

async fn download(call: Call, id: RecordId) -> Result<Response, Problem> {
    let import = call.session.call(imports::GET_IMPORT, id.clone()).await?;
    let name = import.filename.unwrap_or_else(|| format!("{}-{}", import.kind, import.id));
    let chunks = call.session.download(imports::DOWNLOAD_FILE, id).await?;
    streaming::file(&name, ANY_FILE, chunks).await
}

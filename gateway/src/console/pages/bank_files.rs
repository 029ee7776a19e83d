//! Previewing, making, downloading and settling bank files.

use askama::Template;
use axum::{
    Form, Router,
    extract::Path,
    routing::{get, post},
};
use proto::{
    common::RecordId,
    disbursement::{
        BankFile, BankFileList, CancelBankFileRequest, CreateBankFileRequest, ListBankFilesRequest,
    },
};
use serde::Deserialize;
use uuid::Uuid;

use super::{PAGE_ROWS, given, go_to};
use crate::{
    Problem,
    console::{Page, format, link, notice::Notice, visit::Visit},
    streaming,
};

pub fn routes() -> Router {
    Router::new()
        .route("/console/bank-files", get(list).post(make))
        .route("/console/bank-files/preview", post(preview))
        .route("/console/bank-files/{id}", get(open))
        .route("/console/bank-files/{id}/xml", get(xml))
        .route("/console/bank-files/{id}/paid", post(mark_paid))
        .route("/console/bank-files/{id}/cancel", post(cancel))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileForm {
    /// Made with the preview, so that confirming it twice gives one file.
    request_id: String,
    from: String,
    to: String,
    execution_date: String,
    debtor_name: String,
    debtor_iban: String,
    debtor_bic: String,
}

#[derive(Template)]
#[template(path = "bank_files.html")]
struct FilesPage<'a> {
    visit: &'a Visit,
    form: FileForm,
    preview: Option<BankFile>,
    files: BankFileList,
}

async fn list(visit: Visit) -> Page {
    let files = latest(&visit).await?;
    let form = files.data.first().map_or_else(FileForm::default, |last| FileForm {
        debtor_name: last.debtor_name.clone(),
        debtor_iban: last.debtor_iban.clone(),
        debtor_bic: last.debtor_bic().into(),
        ..FileForm::default()
    });
    visit.show(FilesPage { visit: &visit, form, preview: None, files })
}

async fn preview(visit: Visit, Form(form): Form<FileForm>) -> Page {
    let preview = create(&visit, &form, true).await?;
    let form = FileForm { request_id: Uuid::new_v4().to_string(), ..form };
    let files = latest(&visit).await?;
    visit.show(FilesPage { visit: &visit, form, preview, files })
}

async fn make(visit: Visit, Form(form): Form<FileForm>) -> Page {
    if let Some(file) = create(&visit, &form, false).await? {
        return go_to(&link::bank_file(file.id()));
    }
    let files = latest(&visit).await?;
    visit.show(FilesPage { visit: &visit, form, preview: None, files })
}

async fn create(
    visit: &Visit,
    form: &FileForm,
    dry_run: bool,
) -> Result<Option<BankFile>, Problem> {
    let mut client = visit.permit("create_bank_file").await?.bank_files();
    let request = CreateBankFileRequest {
        request_id: form.request_id.clone(),
        from: form.from.clone(),
        to: form.to.clone(),
        debtor_name: form.debtor_name.trim().into(),
        debtor_iban: form.debtor_iban.trim().into(),
        debtor_bic: given(&form.debtor_bic),
        execution_date: given(&form.execution_date),
        dry_run: Some(dry_run),
    };
    Ok(visit.attempt(client.create_bank_file(request).await).and_then(|receipt| receipt.file))
}

async fn latest(visit: &Visit) -> Result<BankFileList, Problem> {
    let mut client = visit.permit("list_bank_files").await?.bank_files();
    let request =
        ListBankFilesRequest { limit: PAGE_ROWS, cursor: visit.cursor(), newest_first: Some(true) };
    visit.listing(client.list_bank_files(request).await)
}

#[derive(Template)]
#[template(path = "bank_file.html")]
struct FilePage<'a> {
    visit: &'a Visit,
    file: BankFile,
}

async fn open(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("get_bank_file").await?.bank_files();
    let file = client.get_bank_file(RecordId { id }).await?.into_inner();
    visit.show(FilePage { visit: &visit, file })
}

async fn xml(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("download_bank_file").await?.bank_files();
    let name = format!("bank-file-{id}.xml");
    streaming::file(&name, "application/xml", client.download_bank_file(RecordId { id }).await?)
        .await
}

async fn mark_paid(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("mark_bank_file_paid").await?.bank_files();
    match visit.attempt(client.mark_bank_file_paid(RecordId { id: id.clone() }).await) {
        Some(_) => go_to(&Notice::MarkedPaid.at(&link::bank_file(&id))),
        None => open(visit, Path(id)).await,
    }
}

#[derive(Deserialize)]
struct Cancellation {
    confirm: Option<bool>,
}

async fn cancel(visit: Visit, Path(id): Path<String>, Form(form): Form<Cancellation>) -> Page {
    let mut client = visit.permit("cancel_bank_file").await?.bank_files();
    let request = CancelBankFileRequest { id: id.clone(), confirm: form.confirm };
    match visit.attempt(client.cancel_bank_file(request).await) {
        Some(_) => go_to(&Notice::Cancelled.at(&link::bank_file(&id))),
        None => open(visit, Path(id)).await,
    }
}

//! Previewing, making, downloading and settling bank files.

use proto::{
    disbursement::{
        BankFile, BankFileList, CancelBankFileRequest, CreateBankFileRequest, ListBankFilesRequest,
    },
    rpc::bank_files,
};
use serde::Deserialize;
use uuid::Uuid;

use super::prelude::*;
use crate::streaming;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/bank-files", list),
        post("/console/bank-files", make),
        post("/console/bank-files/preview", preview),
        get("/console/bank-files/{id}", open),
        get("/console/bank-files/{id}/xml", xml),
        post("/console/bank-files/{id}/paid", mark_paid),
        post("/console/bank-files/{id}/cancel", cancel),
    ]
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
    context: &'a Context,
    form: FileForm,
    preview: Option<BankFile>,
    files: BankFileList,
}

async fn list(context: Context) -> Page {
    let files = latest(&context).await?;
    let form = files.data.first().map_or_else(FileForm::default, |last| FileForm {
        debtor_name: last.debtor_name.clone(),
        debtor_iban: last.debtor_iban.clone(),
        debtor_bic: last.debtor_bic().into(),
        ..FileForm::default()
    });
    context.show(FilesPage { context: &context, form, preview: None, files })
}

async fn preview(context: Context) -> Page {
    let form: FileForm = context.form()?;
    let preview = create(&context, &form, true).await?;
    let form = FileForm { request_id: Uuid::new_v4().to_string(), ..form };
    let files = latest(&context).await?;
    context.show(FilesPage { context: &context, form, preview, files })
}

async fn make(context: Context) -> Page {
    let form: FileForm = context.form()?;
    if let Some(file) = create(&context, &form, false).await? {
        return go_to(&link::bank_file(file.id()));
    }
    let files = latest(&context).await?;
    context.show(FilesPage { context: &context, form, preview: None, files })
}

async fn create(
    context: &Context,
    form: &FileForm,
    dry_run: bool,
) -> Result<Option<BankFile>, Problem> {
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
    Ok(context
        .attempt(context.call(bank_files::CREATE_BANK_FILE, request).await)
        .and_then(|receipt| receipt.file))
}

async fn latest(context: &Context) -> Result<BankFileList, Problem> {
    let request = ListBankFilesRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
    };
    context.listing(context.call(bank_files::LIST_BANK_FILES, request).await)
}

#[derive(Template)]
#[template(path = "bank_file.html")]
struct FilePage<'a> {
    context: &'a Context,
    file: BankFile,
}

async fn open(context: Context) -> Page {
    let file = context.call(bank_files::GET_BANK_FILE, context.record_id()).await?;
    context.show(FilePage { context: &context, file })
}

async fn xml(context: Context) -> Page {
    let name = format!("bank-file-{}.xml", context.id());
    let file = context.download(bank_files::DOWNLOAD_BANK_FILE, context.record_id()).await?;
    streaming::file(&name, "application/xml", file).await
}

async fn mark_paid(context: Context) -> Page {
    match context.attempt(context.call(bank_files::MARK_BANK_FILE_PAID, context.record_id()).await)
    {
        Some(_) => go_to(&Notice::MarkedPaid.at(&link::bank_file(&context.id()))),
        None => open(context).await,
    }
}

#[derive(Deserialize)]
struct Cancellation {
    confirm: Option<bool>,
}

async fn cancel(context: Context) -> Page {
    let form: Cancellation = context.form()?;
    let request = CancelBankFileRequest { id: context.id(), confirm: form.confirm };
    match context.attempt(context.call(bank_files::CANCEL_BANK_FILE, request).await) {
        Some(_) => go_to(&Notice::Cancelled.at(&link::bank_file(&context.id()))),
        None => open(context).await,
    }
}

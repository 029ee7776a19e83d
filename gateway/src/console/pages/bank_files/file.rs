//! One bank file: its payments, its downloads, and what becomes of it.

use proto::{
    common::{Chunk, RecordId},
    disbursement::{
        BankFile, BankPaymentList, CancelBankFileRequest, DownloadBankFileRequest,
        ListFilePaymentsRequest,
    },
    rpc::{Rpc, Streamed, bank_files, bank_payments},
};
use serde::Deserialize;

use crate::{
    console::{pages::prelude::*, routing::recorded_get},
    streaming,
};

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/bank-files/{id}", open),
        recorded_get("/console/bank-files/{id}/xml", xml),
        recorded_get("/console/bank-files/{id}/csv", csv),
        post("/console/bank-files/{id}/paid", mark_paid),
        post("/console/bank-files/{id}/unpaid", mark_unpaid),
        post("/console/bank-files/{id}/cancel", cancel),
    ]
}

#[derive(Template)]
#[template(path = "bank_file.html")]
struct FilePage<'a> {
    context: &'a Context,
    file: BankFile,
    payments: BankPaymentList,
}

impl FilePage<'_> {
    /// A hold or new bank details came after it was made, so its first download needs confirming.
    fn is_outdated(&self) -> bool {
        let has_changed = self.file.warnings.iter().any(|warning| warning.code == "changed_since");
        has_changed && self.file.downloaded_at.is_none()
    }

    fn can_go_out(&self) -> bool {
        matches!(self.file.status.as_str(), "sent" | "paid") && !self.lacks_approval()
    }

    fn lacks_approval(&self) -> bool {
        self.file.approval_id.is_some() && self.file.approval_status() != "approved"
    }
}

async fn open(context: Context) -> Page {
    let file = context.call(bank_files::GET_BANK_FILE, context.record_id()).await?;
    let mut payments = BankPaymentList::default();
    if context.may("list_bank_file_payments") {
        let page = ListFilePaymentsRequest {
            id: context.id(),
            limit: PAGE_ROWS,
            cursor: context.cursor(),
        };
        payments = context.listing(context.call(bank_payments::LIST_FILE_PAYMENTS, page).await)?;
    }
    context.show(FilePage { context: &context, file, payments })
}

#[derive(Deserialize)]
struct Confirmation {
    confirm: Option<bool>,
}

async fn xml(context: Context) -> Page {
    download(context, bank_payments::DOWNLOAD_BANK_XML, "xml", "application/xml").await
}

async fn csv(context: Context) -> Page {
    download(context, bank_payments::DOWNLOAD_BANK_CSV, "csv", "text/csv").await
}

async fn download(
    context: Context,
    rpc: Rpc<DownloadBankFileRequest, Streamed<Chunk>>,
    extension: &str,
    media_type: &'static str,
) -> Page {
    let Confirmation { confirm } = context.query()?;
    let file = context.download(rpc, DownloadBankFileRequest { id: context.id(), confirm }).await?;
    streaming::file(&format!("bank-file-{}.{extension}", context.id()), media_type, file).await
}

async fn mark_paid(context: Context) -> Page {
    mark(context, bank_files::MARK_BANK_FILE_PAID, Notice::MarkedPaid).await
}

async fn mark_unpaid(context: Context) -> Page {
    mark(context, bank_payments::MARK_BANK_FILE_UNPAID, Notice::MarkedUnpaid).await
}

async fn mark(context: Context, rpc: Rpc<RecordId, BankFile>, done: Notice) -> Page {
    match context.attempt(context.call(rpc, context.record_id()).await) {
        Some(_) => go_to(&done.at(&link::bank_file(&context.id()))),
        None => open(context).await,
    }
}

async fn cancel(context: Context) -> Page {
    let Confirmation { confirm } = context.form()?;
    let request = CancelBankFileRequest { id: context.id(), confirm };
    match context.attempt(context.call(bank_files::CANCEL_BANK_FILE, request).await) {
        Some(_) => go_to(&Notice::Cancelled.at(&link::bank_file(&context.id()))),
        None => open(context).await,
    }
}

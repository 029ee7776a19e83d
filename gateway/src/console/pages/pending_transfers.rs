//! Money that is set aside, with the forms to capture or release it.

use platform::identity::Role;
use proto::{
    payment::{
        CaptureRequest, ListPendingTransfersRequest, PendingTransfer, PendingTransferList,
        ReleaseRequest,
    },
    rpc::ledger,
};
use serde::Deserialize;

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/pending-transfers", list),
        get("/console/pending-transfers.csv", download),
        get("/console/pending-transfers/{id}", open),
        post("/console/pending-transfers/{id}/capture", capture),
        post("/console/pending-transfers/{id}/release", release),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    account_id: String,
    status: String,
}

impl Filter {
    fn request(&self, limit: Option<u32>, cursor: Option<String>) -> ListPendingTransfersRequest {
        let (account_id, status) = (given(&self.account_id), given(&self.status));
        ListPendingTransfersRequest { account_id, status, limit, cursor }
    }
}

#[derive(Template)]
#[template(path = "pending_transfers.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    transfers: PendingTransferList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = filter.request(PAGE_ROWS, context.cursor());
    let transfers = context.listing(context.call(ledger::LIST_PENDING_TRANSFERS, request).await)?;
    context.show(ListPage { context: &context, filter, transfers })
}

async fn download(context: Context) -> Page {
    let request = context.query::<Filter>()?.request(None, None);
    context.csv("pending-transfers.csv", ledger::LIST_PENDING_TRANSFERS, request).await
}

#[derive(Template)]
#[template(path = "pending_transfer.html")]
struct TransferPage<'a> {
    context: &'a Context,
    transfer: PendingTransfer,
    capture_form: Option<Form>,
    release_form: Option<Form>,
}

async fn open(context: Context) -> Page {
    let transfer = context.call(ledger::GET_PENDING_TRANSFER, context.record_id()).await?;
    let may_end = transfer.status == "pending"
        && (context.role() == Role::Admin || context.subject() == transfer.recipient_id);
    let offer = |operation, form| context.offer(operation, form).filter(|_| may_end);
    context.show(TransferPage {
        context: &context,
        capture_form: offer("capture_transfer", capture_form(&transfer)),
        release_form: offer("release_transfer", release_form(&transfer)),
        transfer,
    })
}

fn capture_form(transfer: &PendingTransfer) -> Form {
    let action = format!("{}/capture", link::pending_transfer(&transfer.transaction_id));
    Form::new("Capture it", action, "Capture")
        .explained("This amount is paid to the recipient. The sender can spend the rest again.")
        .with(Input::new_id("request_id", "capture"))
        .with(Input::hidden("currency", &transfer.currency))
        .with(Input::amount("Amount", "amount").value(&transfer.amount).required())
}

fn release_form(transfer: &PendingTransfer) -> Form {
    let action = format!("{}/release", link::pending_transfer(&transfer.transaction_id));
    Form::new("Release it", action, "Release")
        .explained("Nothing is paid, and the sender can spend all of it again.")
        .dangerous()
        .with(Input::new_id("request_id", "release"))
}

async fn capture(context: Context) -> Page {
    let captured = async {
        let request: CaptureRequest = context.request(&[("transaction_id", context.id())])?;
        context.call(ledger::CAPTURE, request).await
    };
    let outcome = captured.await.map(|_| Notice::TransferCaptured);
    show_outcome(context, outcome).await
}

async fn release(context: Context) -> Page {
    let released = async {
        let request: ReleaseRequest = context.request(&[("transaction_id", context.id())])?;
        context.call(ledger::RELEASE, request).await
    };
    let outcome = released.await.map(|_| Notice::TransferReleased);
    show_outcome(context, outcome).await
}

async fn show_outcome(context: Context, outcome: Result<Notice, Problem>) -> Page {
    match context.attempt(outcome) {
        Some(done) => go_to(&done.at(&link::pending_transfer(&context.id()))),
        None => open(context).await,
    }
}

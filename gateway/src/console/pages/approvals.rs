//! The inbox of requests that wait for a second person, and what each would change.

use proto::{
    common::{Approval, ApprovalChange, ApprovalDecision, ApprovalList, ListApprovalsRequest},
    disbursement::{BankPaymentList, ListFilePaymentsRequest},
    rpc::{self, Rpc, bank_payments},
};

use super::{bank_files::accounts::in_words, filter::Filter, prelude::*};
use crate::api::approvals;

const PENDING: &str = "pending";
const BANK_FILE: &str = "bank_file.download";

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/approvals", list),
        get("/console/approvals/{id}", open),
        post("/console/approvals/{id}/approve", approve),
        post("/console/approvals/{id}/reject", reject),
    ]
}

pub async fn count_pending(context: &Context) -> Result<u64, Problem> {
    let request = ListApprovalsRequest { limit: Some(1), ..pending() };
    Ok(approvals::page(&context.permit("list_approvals").await?, request).await?.pending)
}

fn pending() -> ListApprovalsRequest {
    ListApprovalsRequest { status: Some(PENDING.to_owned()), ..Default::default() }
}

#[derive(Template)]
#[template(path = "approvals.html")]
struct InboxPage<'a> {
    context: &'a Context,
    filter: Filter,
    approvals: ApprovalList,
}

/// What waits is listed with the longest wait first, and the history with the latest first.
async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let selection = match filter.status.as_str() {
        "" => pending(),
        status => ListApprovalsRequest {
            status: given(status).filter(|status| status != "any"),
            newest_first: Some(true),
            ..Default::default()
        },
    };
    let request = ListApprovalsRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..selection };
    let session = context.permit("list_approvals").await?;
    let approvals = context.listing(approvals::page(&session, request).await)?;
    context.show(InboxPage { context: &context, filter, approvals })
}

#[derive(Template)]
#[template(path = "approval.html")]
struct ApprovalPage<'a> {
    context: &'a Context,
    approval: Approval,
    /// Of a bank file.
    payments: BankPaymentList,
    approve_form: Option<Form>,
    reject_form: Option<Form>,
}

impl ApprovalPage<'_> {
    fn subject_page(&self) -> Option<String> {
        let Approval { action, subject, .. } = &self.approval;
        match action.as_str() {
            BANK_FILE => Some(link::bank_file(subject)),
            "merchant.update"
            | "merchant.request_bank_details"
            | "reserve.release"
            | "adjustment.create"
            | "correction.reverse" => Some(link::merchant(subject)),
            "merchants.import" | "adjustments.import" => Some(link::import(subject)),
            _ if action.starts_with("bank_entry.") => Some(link::bank_entry(subject)),
            _ => None,
        }
    }

    /// Each change, with its record where that is not the record of the change before.
    fn rows(&self) -> Vec<(&str, &ApprovalChange)> {
        let mut last = "";
        let mut rows = Vec::new();
        for change in &self.approval.changes {
            let is_same = std::mem::replace(&mut last, &change.record) == change.record;
            rows.push((if is_same { "" } else { change.record.as_str() }, change));
        }
        rows
    }

    fn has_values_before(&self) -> bool {
        self.approval.changes.iter().any(|change| change.before.is_some())
    }

    fn names_several_records(&self) -> bool {
        self.approval.changes.windows(2).any(|pair| pair[0].record != pair[1].record)
    }
}

async fn open(context: Context) -> Page {
    let approval = approvals::find(&context.permit("get_approval").await?, &context.id()).await?;
    let mut payments = BankPaymentList::default();
    if approval.action == BANK_FILE {
        let id = approval.subject.clone();
        let page = ListFilePaymentsRequest { id, limit: PAGE_ROWS, cursor: context.cursor() };
        payments = context.call(bank_payments::LIST_FILE_PAYMENTS, page).await?;
    }
    let approve_form = context.offer("approve", approve_form(&approval));
    let approve_form = approve_form.filter(|_| approval.may_approve());
    let is_open = matches!(approval.status.as_str(), PENDING | "outdated");
    let reject_form = context.offer("reject", reject_form(&approval)).filter(|_| is_open);
    context.show(ApprovalPage { context: &context, approval, payments, approve_form, reject_form })
}

fn approve_form(approval: &Approval) -> Form {
    Form::new("Approve", format!("{}/approve", link::approval(&approval.id)), "Approve it")
        .explained("It takes effect at once, exactly as shown here.")
        .with(Input::text("How you checked it (optional)", "note").wide())
}

fn reject_form(approval: &Approval) -> Form {
    let explanation = match approval.action.as_str() {
        BANK_FILE => "The file is cancelled, and its payouts can go into another.",
        _ => "Nothing changes. It can be asked again.",
    };
    Form::new("Reject", format!("{}/reject", link::approval(&approval.id)), "Reject it")
        .explained(explanation)
        .dangerous()
        .with(Input::text("Why (optional)", "note").wide())
}

async fn approve(context: Context) -> Page {
    decide(context, "approve", rpc::approvals::APPROVE, Notice::Approved).await
}

async fn reject(context: Context) -> Page {
    decide(context, "reject", rpc::approvals::REJECT, Notice::Rejected).await
}

async fn decide(
    context: Context,
    operation: &str,
    verdict: Rpc<ApprovalDecision, Approval>,
    done: Notice,
) -> Page {
    let session = context.permit(operation).await?;
    let decision = ApprovalDecision { id: context.id(), note: given(&context.typed("note")) };
    match context.attempt(approvals::decide(&session, verdict, decision).await) {
        Some(_) => go_to(&done.at(&link::approval(&context.id()))),
        None => open(context).await,
    }
}

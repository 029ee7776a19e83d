//! Disbursements, their statements and returns.

use platform::{identity::Role, page::MAX_LIMIT};
use proto::{
    disbursement::{
        BankPayment, Disbursement, DisbursementList, DisbursementPageRequest,
        ListDisbursementsRequest, ReturnDisbursementRequest, Statement, StatementLine,
    },
    rpc::{bank_files, bank_payments, disbursements, invoices},
};
use serde::Deserialize;

use super::{filter::Filter, prelude::*};
use crate::{console::unreadable, streaming};

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/disbursements", list),
        get("/console/disbursements.csv", list_csv),
        get("/console/disbursements/{reference}", open),
        get("/console/disbursements/{reference}/statement.csv", statement_csv),
        get("/console/disbursements/{reference}/statement.pdf", statement_pdf),
        post("/console/disbursements/{reference}/return", record_return),
    ]
}

fn every_row(filter: &Filter) -> ListDisbursementsRequest {
    ListDisbursementsRequest {
        merchant_reference: given(&filter.merchant),
        from: given(&filter.from),
        to: given(&filter.to),
        status: given(&filter.status),
        run_id: given(&filter.run),
        newest_first: Some(filter.run.is_empty()),
        ..Default::default()
    }
}

#[derive(Template)]
#[template(path = "disbursements.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    disbursements: DisbursementList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = ListDisbursementsRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        ..every_row(&filter)
    };
    let disbursements =
        context.listing(context.call(disbursements::LIST_DISBURSEMENTS, request).await)?;
    context.show(ListPage { context: &context, filter, disbursements })
}

async fn list_csv(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("disbursements.csv", disbursements::LIST_DISBURSEMENTS, every_row(&filter)).await
}

#[derive(Deserialize)]
struct Return {
    end_to_end_id: String,
    reason: String,
}

#[derive(Template)]
#[template(path = "statement.html")]
struct StatementPage<'a> {
    context: &'a Context,
    payout: Disbursement,
    lines: Vec<StatementLine>,
    next_cursor: Option<String>,
    /// Every try at paying it.
    payments: Vec<BankPayment>,
    returned: Return,
}

impl StatementPage<'_> {
    /// The page of the record that a line stands for, if it has one.
    fn page_of(&self, line: &StatementLine) -> Option<String> {
        match line.kind.as_str() {
            "cancellation" => Some(link::order(&line.id)),
            "refund" | "refund_reversal" => Some(link::refund(&line.id)),
            "chargeback" | "fee" | "goodwill" | "write_off" | "repayment" | "opening_balance" => {
                Some(link::adjustment(&line.id))
            }
            "reserve_released" => Some(link::disbursement(&line.id)),
            _ => None,
        }
    }

    fn can_be_returned(&self) -> bool {
        self.context.may("return_disbursement")
            && self.payout.end_to_end_id.is_some()
            && matches!(self.payout.status.as_str(), "sent" | "paid")
    }
}

async fn open(context: Context) -> Page {
    show(&context, None).await
}

async fn show(context: &Context, typed: Option<Return>) -> Page {
    // The longest page there is, so that nearly every statement prints whole.
    let request = DisbursementPageRequest {
        reference: context.id(),
        limit: Some(MAX_LIMIT),
        cursor: context.cursor(),
    };
    let Statement { disbursement, lines, next_cursor } =
        context.call(disbursements::GET_STATEMENT, request).await?;
    let payout = disbursement.ok_or_else(unreadable)?;
    let returned = typed.unwrap_or_else(|| Return {
        end_to_end_id: payout.end_to_end_id().into(),
        reason: String::new(),
    });
    let mut payments = Vec::new();
    if context.may("list_disbursement_payments") {
        let all =
            DisbursementPageRequest { reference: payout.reference.clone(), ..Default::default() };
        payments = context.call(bank_payments::LIST_DISBURSEMENT_PAYMENTS, all).await?.data;
    }
    context.show(StatementPage { context, payout, lines, next_cursor, payments, returned })
}

async fn statement_csv(context: Context) -> Page {
    let name = format!("statement-{}.csv", context.id());
    let request = DisbursementPageRequest { reference: context.id(), ..Default::default() };
    context.csv(&name, disbursements::GET_STATEMENT, request).await
}

async fn statement_pdf(context: Context) -> Page {
    let file = context.download(invoices::GET_STATEMENT_PDF, context.record_id()).await?;
    streaming::file(&format!("statement-{}.pdf", context.id()), "application/pdf", file).await
}

async fn record_return(context: Context) -> Page {
    let form: Return = context.form()?;
    let request = ReturnDisbursementRequest {
        reference: context.id(),
        end_to_end_id: form.end_to_end_id.trim().into(),
        reason: form.reason.trim().into(),
    };
    match context.attempt(context.call(bank_files::RETURN_DISBURSEMENT, request).await) {
        Some(payout) => go_to(&Notice::Returned.at(&link::disbursement(&payout.reference))),
        None => show(&context, Some(form)).await,
    }
}

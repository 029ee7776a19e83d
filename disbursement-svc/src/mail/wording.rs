//! What the mail about each event says.

use proto::{
    common::Approval,
    disbursement::{Disbursement, Invoice},
};

use crate::outbox::{Letter, one_line};

pub fn payouts_sent(to: &str, merchant: &str, payouts: &[&Disbursement]) -> Letter {
    let lines: Vec<String> = payouts.iter().copied().map(describe).collect();
    let (subject, page) = match payouts {
        [only] => (format!("Your payout of {} was sent", amount(only)), statement(only)),
        _ => (
            format!("{} payouts were sent to you", payouts.len()),
            "/console/disbursements".to_owned(),
        ),
    };
    let body = format!(
        "We have paid {merchant}:\n\n{}\n\nYour bank may take a few days to show it.",
        lines.join("\n")
    );
    Letter::new(to, subject, body).leading_to(page)
}

pub fn payout_returned(to: &str, payout: &Disbursement) -> Letter {
    let reason = payout.return_reason.as_deref().map(one_line).filter(|it| !it.is_empty());
    let body = format!(
        "The bank sent back a payout to {}:\n\n{}\nReason: {}\n\nThe money is still yours, and \
         your payouts are on hold. Please check your bank details. It is sent again once they are \
         right.",
        payout.merchant_reference,
        describe(payout),
        reason.as_deref().unwrap_or("none was given"),
    );
    let subject = format!("Your payout of {} came back", amount(payout));
    Letter::new(to, subject, body).leading_to(statement(payout))
}

pub fn invoice_issued(to: &str, invoice: &Invoice) -> Letter {
    let Invoice { id, number, merchant_reference, month, currency, total, outstanding, .. } =
        invoice;
    let kind = if invoice.kind == "credit_note" { "Credit note" } else { "Invoice" };
    let mut body = format!(
        "{kind} {number} for {merchant_reference} covers {month}, and comes to {total} {currency}."
    );
    if let Some(day) = invoice.due_on.as_ref().filter(|_| invoice.status == "open") {
        body += &format!(" Of that, {outstanding} {currency} is due by {day}.");
    } else if invoice.status == "paid" {
        body += " There is nothing to pay.";
    }
    Letter::new(to, format!("{kind} {number} for {month}"), body)
        .leading_to(format!("/console/invoices/{id}"))
}

pub fn approval_waits(to: &str, approval: &Approval) -> Letter {
    let (summary, requester) = (one_line(&approval.summary), one_line(&approval.requested_by));
    let body = format!(
        "{summary}\n\nThis was asked for by {requester}. It waits for an {} other than {}.",
        approval.role,
        one_line(&approval.requester_counts_as.join(" or ")),
    );
    Letter::new(to, format!("Waiting for approval: {summary}"), body)
        .leading_to(format!("/console/approvals/{}", approval.id))
}

fn describe(payout: &Disbursement) -> String {
    format!("{} for {}, reference {}", amount(payout), payout.date, payout.reference)
}

fn amount(payout: &Disbursement) -> String {
    format!("{} {}", payout.amount, payout.currency)
}

fn statement(payout: &Disbursement) -> String {
    format!("/console/disbursements/{}", payout.reference)
}

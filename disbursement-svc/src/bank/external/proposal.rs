//! What the approver of an external payment, or of its reversal, is shown.

use platform::{
    Result,
    approvals::{Change, Kind, Proposal, change},
    identity::Role,
};
use rules::payment_state::Method;
use serde_json::json;
use sqlx::PgConnection;

use super::{ExternalPayment, Instruction, store};
use crate::database::minor_units;

/// The merchants with the largest sums are listed. The totals are of all.
const MAX_LISTED_MERCHANTS: i64 = 1000;
const RECORD: &str = "external payment";

/// Call it while the disbursements are still pending. `accounts` are those that the money left.
pub async fn of_new(
    db: &mut PgConnection,
    request_id: &str,
    instruction: &Instruction,
    external: &ExternalPayment,
    references: &[String],
    mut accounts: Vec<&String>,
) -> Result<Proposal> {
    let mut changes = figures(external);
    accounts.sort();
    changes.extend(accounts.iter().map(|account| change(RECORD, "paid_from", account)));
    for sum in store::by_merchant(db, references, MAX_LISTED_MERCHANTS).await? {
        let store::MerchantSum { merchant_reference, currency, count, first_day, last_day, .. } =
            &sum;
        let amount = currency.format(minor_units(sum.amount));
        let payouts = format!("{amount} {currency}, in {count} dated {first_day} to {last_day}");
        changes.push(change(merchant_reference, "payouts_marked_paid", payouts));
    }
    Ok(Proposal {
        kinds: kinds(external),
        summary: format!("Mark {} as paid by {}", totals(external), external.method),
        changes,
        basis: json!(references),
        day: instruction.paid_on,
        request_key: Some(request_id.to_owned()),
        ..Proposal::new(
            "external_payment.create",
            Kind::ExternalPayments,
            Role::Operator,
            request_id,
        )
    })
}

/// `payments` are the end-to-end ids of those that it takes back.
pub fn of_reversal(external: &ExternalPayment, mut payments: Vec<String>) -> Proposal {
    let mut changes = vec![Change {
        before: Some("paid".to_owned()),
        ..change(RECORD, "status_of_its_payouts", "pending, to be paid again")
    }];
    changes.extend(figures(external));
    payments.sort();
    Proposal {
        kinds: kinds(external),
        summary: format!("Reverse an external payment of {}", totals(external)),
        changes,
        basis: json!(payments),
        ..Proposal::new(
            "external_payment.reverse",
            Kind::ExternalPayments,
            Role::Admin,
            external.id,
        )
    }
}

/// What is kept against a debt is credited by an adjustment.
fn kinds(external: &ExternalPayment) -> Vec<Kind> {
    if external.method == Method::Offset.to_string() {
        return vec![Kind::ExternalPayments, Kind::Adjustments];
    }
    vec![Kind::ExternalPayments]
}

fn figures(external: &ExternalPayment) -> Vec<Change> {
    vec![
        change(RECORD, "total", totals(external)),
        change(RECORD, "payouts", external.count),
        change(RECORD, "method", &external.method),
        change(RECORD, "paid_on", external.paid_on),
        change(RECORD, "note", &external.note),
    ]
}

fn totals(external: &ExternalPayment) -> String {
    let totals = external.totals.iter().map(|total| format!("{} {}", total.amount, total.currency));
    totals.collect::<Vec<_>>().join(" and ")
}

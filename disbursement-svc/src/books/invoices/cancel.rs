//! Cancelling an invoice by a credit note that is its mirror image. The month's charges stay
//! booked, and wait for the invoice that replaces it.

use platform::{Error, Result, audit, error::Refusal, identity::Caller, input};
use proto::disbursement as wire;
use rules::invoice::{self, Charges};
use serde_json::json;
use sqlx::PgPool;
use uuid::Uuid;

use super::{
    Status, begin_numbering, get,
    record::{Frozen, Kind},
    store, write,
};
use crate::{books::company, journal::Journal};

/// Gives the credit note, also where it was issued before.
pub async fn cancel(
    pool: &PgPool,
    journal: &Journal,
    caller: &Caller,
    name: &str,
    reason: &str,
) -> Result<wire::Invoice> {
    let (mut transaction, last_sequence) = begin_numbering(pool).await?;
    let original = get(&mut *transaction, caller, name).await?;
    if let Some(number) = &original.cancelled_by {
        return Ok(get(&mut *transaction, caller, number).await?.into());
    }
    let (status, original) = (original.status, original.frozen);
    let number = original.number.clone();
    if status == Status::Applied {
        let detail = format!("{number} cancels another; to invoice that month again, issue it");
        return Err(Refusal::conflict("is_cancellation", detail).into());
    }

    let company = company::store::find(&mut *transaction).await?;
    let prefix = company.as_ref().unwrap_or(&original.seller).invoice_prefix();
    let mirror = Frozen {
        id: Uuid::now_v7(),
        sequence: last_sequence + 1,
        number: invoice::number(prefix, last_sequence + 1),
        kind: match original.kind {
            Kind::Invoice => Kind::CreditNote,
            Kind::CreditNote => Kind::Invoice,
        },
        revision: original.revision + 1,
        reason: Some(reason.to_owned()),
        issued_on: input::today(),
        issued_by: caller.subject.clone(),
        due_on: None,
        charges: original.charges.iter().copied().map(Charges::negated).collect(),
        taken: -original.taken,
        paid_before: -original.paid_before,
        late_vat: -original.late_vat,
        ..original
    };
    let code = store::merchant_code(&mut transaction, mirror.merchant_id).await?;
    let issued = write(&mut transaction, vec![(mirror, code)]).await?.pop();
    let issued = issued.ok_or_else(|| Error::internal("the credit note was not stored"))?;
    audit::Entry::new("invoice.cancelled", &number)
        .detail(reason.to_owned())
        .before(&json!({"status": status.to_string()}))
        .after(&json!({"status": Status::Cancelled.to_string(), "cancelled_by": issued.number}))
        .record(&mut transaction, caller)
        .await?;
    transaction.commit().await?;
    journal.wake();
    Ok(issued)
}

//! A credit that repays a merchant's debt is an adjustment, which must be there exactly once.

use platform::Result;
use rules::{correction, item::Kind};

use super::{Explanation, Subject, store};
use crate::{
    bank::{Change, Rejection},
    merchants::{self, Merchant},
    sales::{
        Origin,
        adjustments::{self, store::Adjustment},
    },
};

/// Links the explanation to the adjustment that is named, or to one that was entered for the same
/// money. Failing that, it makes one.
pub async fn link(
    change: &mut Change<'_>,
    explanation: &mut Explanation,
    merchant: Option<&Merchant>,
    adjustment_id: Option<&str>,
) -> Result<()> {
    let Subject { entry_id, currency, booked_on, amount, number } = explanation.subject;
    let refuse = |detail: String| Err(Rejection::BadExplanation(detail).into());
    let named = match adjustment_id {
        Some(id) => Some(adjustments::get(&mut change.db, change.caller, id).await?),
        None => None,
    };
    let of_named = named.as_ref().map(|named| named.merchant_reference.as_str());
    let reference = merchant.map(|it| it.terms.reference.as_str()).or(of_named).unwrap_or_default();
    // Its currency stays as it is until the commit.
    merchants::store::lock_all(&mut change.db).await?;
    let merchant = merchants::get(&mut *change.db, reference).await?;
    if amount < 0 || merchant.terms.currency != *currency {
        let (reference, currency) = (&merchant.terms.reference, merchant.terms.currency);
        return refuse(format!("a repayment by {reference} is money in, and in {currency}"));
    }

    let named_key = named.map(|named| named.adjustment.key);
    let found = store::unlinked_repayment(
        &mut change.db,
        merchant.id,
        explanation.subject,
        named_key.as_deref(),
    );
    explanation.adjustment_key = found.await?;
    if explanation.adjustment_key.is_some() {
        return Ok(());
    }
    if let Some(id) = adjustment_id {
        return refuse(format!(
            "adjustment {id} is not this merchant's repayment of this amount, or is reversed, or \
             is linked to another entry"
        ));
    }
    let key = format!("bank-{entry_id}-{number}");
    let adjustment = Adjustment {
        origin: Origin::Entered,
        key: key.clone(),
        written_id: key.clone(),
        kind: Kind::Repayment,
        merchant_id: merchant.id,
        order_key: None,
        amount,
        commission_returned: 0,
        day: *booked_on,
        reason: format!("Received at the bank on {booked_on}"),
        author: change.caller.subject.clone(),
        line: None,
        horizon: 0,
    };
    if adjustments::store::insert(&mut change.db, &[adjustment]).await? == 0 {
        return refuse(format!("another adjustment has the id {key}"));
    }
    adjustments::announce(&mut change.db, &[&key]).await?;
    explanation.adjustment_key = Some(key);
    explanation.made_adjustment = true;
    Ok(())
}

/// Whether a request names the merchant and the adjustment that the stored explanation has.
pub async fn is_repeat(
    change: &mut Change<'_>,
    stored: &Explanation,
    merchant: Option<&Merchant>,
    adjustment_id: Option<&str>,
) -> Result<bool> {
    let Some(linked) = linked(change, stored).await? else { return Ok(true) };
    Ok(merchant.is_none_or(|merchant| merchant.id == linked.merchant_id)
        && adjustment_id.is_none_or(|id| id == linked.written_id))
}

/// An adjustment that was entered apart from the explanation stays.
pub async fn reverse(change: &mut Change<'_>, explanation: &Explanation) -> Result<()> {
    let made = linked(change, explanation).await?.filter(|_| explanation.made_adjustment);
    let Some(original) = made else { return Ok(()) };
    let reversal = Adjustment {
        origin: Origin::Reversal,
        amount: -original.amount,
        day: correction::date_of_undoing(None, original.day, change.today),
        reason: "The bank entry was something else".to_owned(),
        author: change.caller.subject.clone(),
        ..original
    };
    adjustments::store::insert(&mut change.db, &[reversal]).await?;
    Ok(())
}

async fn linked(change: &mut Change<'_>, explanation: &Explanation) -> Result<Option<Adjustment>> {
    let Some(key) = &explanation.adjustment_key else { return Ok(None) };
    Ok(adjustments::store::find(&mut change.db, key).await?.map(|shown| shown.adjustment))
}

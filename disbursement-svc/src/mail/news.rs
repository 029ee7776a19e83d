//! Follows one service's events, and queues mail for those that someone is told of. An event is
//! committed with its work, and the mail with the place in the events, so each is queued once.

use std::{collections::BTreeMap, time::Duration};

use platform::{Error, Result};
use proto::{
    common::{Approval, EventPage},
    disbursement::{Disbursement, Invoice},
};
use serde::de::DeserializeOwned;
use sqlx::{PgConnection, PgPool};

use super::{store, wording};
use crate::{
    merchants::{self, terms},
    outbox::{self, Letter},
    webhooks::Source,
};

const RETRY_AFTER: Duration = Duration::from_secs(1);

pub async fn follow_forever(pool: PgPool, source: Source, approvals_to: Vec<String>) {
    loop {
        match follow(&pool, &source, &approvals_to).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => {
                tracing::warn!(%error, from = source.name(), "events could not be read for mail");
            }
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
}

/// Says whether there were any events.
async fn follow(pool: &PgPool, source: &Source, approvals_to: &[String]) -> Result<bool> {
    let Some(wanted) = store::wanted(pool, source.name()).await? else { return Ok(false) };
    let after = wanted.after;
    let page = source.await_new(pool, wanted).await?;
    let Some(last) = page.events.last() else { return Ok(false) };
    let mut transaction = pool.begin().await?;
    if store::advance(&mut transaction, source.name(), after, last.position).await? {
        let mut letters = for_merchants(&mut transaction, &page).await?;
        for approval in data_of::<Approval>(&page, "approval.requested")? {
            letters.extend(approvals_to.iter().map(|to| wording::approval_waits(to, &approval)));
        }
        outbox::queue(&mut transaction, &letters).await?;
    }
    transaction.commit().await?;
    Ok(true)
}

async fn for_merchants(connection: &mut PgConnection, page: &EventPage) -> Result<Vec<Letter>> {
    let paid: Vec<Disbursement> = data_of(page, "disbursement.paid")?;
    let returned: Vec<Disbursement> = data_of(page, "disbursement.returned")?;
    let invoices: Vec<Invoice> = data_of(page, "invoice.issued")?;

    let references: Vec<&str> = paid.iter().map(|payout| payout.reference.as_str()).collect();
    let backfilled = store::backfilled(connection, &references).await?;
    // A bank file may pay a merchant for many days at once.
    let mut sent: BTreeMap<&str, Vec<&Disbursement>> = BTreeMap::new();
    for payout in paid.iter().filter(|payout| !backfilled.contains(&payout.reference)) {
        sent.entry(payout.merchant_reference.as_str()).or_default().push(payout);
    }

    let named = sent.keys().copied();
    let named = named.chain(returned.iter().map(|payout| payout.merchant_reference.as_str()));
    let named = named.chain(invoices.iter().map(|invoice| invoice.merchant_reference.as_str()));
    let keys: Vec<String> = named.filter_map(terms::key).collect();
    let merchants = merchants::by_keys(connection, &keys).await?;
    let address = |reference: &str| {
        let merchant = terms::key(reference).and_then(|key| merchants.get(&key));
        merchant.map(|merchant| merchant.terms.email.clone()).unwrap_or_default()
    };

    let mut letters = Vec::new();
    for (merchant, payouts) in &sent {
        letters.push(wording::payouts_sent(&address(merchant), merchant, payouts));
    }
    for payout in &returned {
        letters.push(wording::payout_returned(&address(&payout.merchant_reference), payout));
    }
    for invoice in &invoices {
        letters.push(wording::invoice_issued(&address(&invoice.merchant_reference), invoice));
    }
    Ok(letters)
}

fn data_of<Data: DeserializeOwned>(page: &EventPage, kind: &str) -> Result<Vec<Data>> {
    let events = page.events.iter().filter_map(|stored| stored.event.as_ref());
    let of_kind = events.filter(|event| event.r#type == kind);
    of_kind.map(|event| serde_json::from_str(&event.data).map_err(Error::internal)).collect()
}

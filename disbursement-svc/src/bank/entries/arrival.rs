//! Stores the entries of a statement, each booking once.

mod store;

use std::collections::HashMap;

use bank_formats::Format;
use platform::Result;
use rules::matching::{
    Detail,
    names::Name,
    repeats::{self, Booking, OurNames},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::bank::BATCH;

/// Half of a SHA-256 tells bookings of one account, day and amount apart well enough.
const HASH_BYTES: usize = 16;

/// The statement that entries came in.
pub struct Source<'a> {
    pub statement_id: Uuid,
    pub account: &'a str,
    pub currency: &'a str,
    /// False while it does not balance.
    pub is_trusted: bool,
}

/// What is kept of an entry besides that which tells it from others.
pub struct Wording {
    counterparty: String,
    text: String,
    /// `StoredDetail`s as JSON.
    details: String,
    name_count: i32,
}

/// The two halves of each entry, in the same order.
pub type Incoming = (Vec<Booking>, Vec<Wording>);

#[derive(Serialize, Deserialize)]
struct StoredDetail<'a> {
    amount: Option<i64>,
    #[serde(borrow)]
    names: Vec<&'a str>,
    return_reason: Option<String>,
}

pub fn read(entry: bank_formats::Entry, format: Format) -> (Booking, Wording) {
    let mut hash = Sha256::new_with_prefix(
        json!([entry.booked_on, entry.amount, entry.bank_reference]).to_string(),
    );
    let mut names = Vec::new();
    for detail in &entry.details {
        let bank_formats::Detail { amount, payment_ids, file_ids, counterparty, text, .. } = detail;
        hash.update(json!([amount, payment_ids, file_ids, counterparty, text]).to_string());
        names.push(Name::all_in(payment_ids.iter().chain(file_ids).map(String::as_str), text));
    }
    let stored = entry.details.iter().zip(&names).map(|(detail, names)| StoredDetail {
        amount: detail.amount,
        names: names.iter().map(Name::as_str).collect(),
        return_reason: detail.return_reason.clone(),
    });
    let details = json!(stored.collect::<Vec<_>>()).to_string();
    let first = entry.details.into_iter().next().unwrap_or_default();
    let booking = Booking {
        booked_on: entry.booked_on,
        amount: entry.amount,
        format: format.name().to_owned(),
        fingerprint: hex::encode(&hash.finalize()[..HASH_BYTES]),
        bank_reference: entry.bank_reference,
        ours: OurNames::among(names.iter().flatten()),
    };
    let name_count = names.iter().flatten().count() as i32;
    (booking, Wording { counterparty: first.counterparty, text: first.text, details, name_count })
}

/// Reads back what `read` kept.
pub fn details(stored: &str) -> serde_json::Result<Vec<Detail>> {
    let detail = |StoredDetail { amount, names, return_reason }| Detail {
        amount,
        names: names.into_iter().filter_map(Name::parse).collect(),
        return_reason,
    };
    Ok(serde_json::from_str::<Vec<StoredDetail>>(stored)?.into_iter().map(detail).collect())
}

/// One entry on its way into the database.
struct Row<'a> {
    id: Uuid,
    booking: &'a Booking,
    wording: &'a Wording,
}

/// Says how many are new.
pub async fn take(
    db: &mut PgConnection,
    source: &Source<'_>,
    (bookings, wordings): Incoming,
) -> Result<usize> {
    let (stored_ids, stored) = store::alike(db, source, &bookings).await?;
    let repeats = repeats::pair(&stored, &bookings);
    let mut seen = HashMap::new();
    let mut count_in = |booking: &Booking| {
        *seen
            .entry((booking.booked_on, booking.amount))
            .and_modify(|count| *count += 1)
            .or_insert(1)
    };
    for booking in stored {
        count_in(&booking);
    }
    let (mut new, mut repeated) = (Vec::new(), Vec::new());
    for ((booking, wording), repeat) in bookings.iter().zip(&wordings).zip(repeats) {
        match repeat {
            Some(index) => repeated.push(Row { id: stored_ids[index], booking, wording }),
            None => new.push(Row { id: id(source, booking, count_in(booking)), booking, wording }),
        }
    }
    for batch in new.chunks(BATCH) {
        store::insert(db, source, batch).await?;
        store::link(db, source, batch).await?;
    }
    for batch in repeated.chunks(BATCH) {
        store::link(db, source, batch).await?;
        if source.is_trusted {
            store::take_fuller_details(db, batch).await?;
        }
    }
    if source.is_trusted && !repeated.is_empty() {
        super::store::release_held(db, source.statement_id).await?;
    }
    Ok(new.len())
}

/// `number` counts the account's bookings of that day and amount.
fn id(source: &Source<'_>, booking: &Booking, number: u32) -> Uuid {
    let what = json!([source.account, source.currency, booking.booked_on, booking.amount, number]);
    let mut bytes = [0; HASH_BYTES];
    bytes.copy_from_slice(&Sha256::digest(what.to_string())[..HASH_BYTES]);
    uuid::Builder::from_random_bytes(bytes).into_uuid()
}

//! Decides what becomes of each row of a batch, given what is stored.

use foldhash::{HashMap, HashMapExt, HashSet};
use platform::input::quoted;
use proto::disbursement::RowNote;

use crate::{
    cell::id::identity,
    kind::collections::{Collection, Collections, Hash},
};

/// The stored records that a batch mentions.
pub struct Known {
    /// Identity, public key and name.
    pub merchants: Vec<(String, String, String)>,
    /// Identity and public key.
    pub payers: Vec<(String, String)>,
    pub collections: Vec<Stored>,
}

#[derive(sqlx::FromRow)]
pub struct Stored {
    hash: Hash,
    merchant: String,
    payer: String,
    permission_id: String,
    currency: String,
    received: i64,
    due: i64,
    amount: i64,
}

/// The lists are of indexes into the batch.
#[derive(Default)]
pub struct Decision {
    pub accepted: Vec<usize>,
    /// The rows that are first to name a merchant, or a payer.
    pub new_merchants: Vec<usize>,
    pub new_payers: Vec<usize>,
    pub duplicates: u64,
    pub notes: Vec<RowNote>,
}

/// What two collections with one hash must share to be the same.
struct Content<'a> {
    texts: [&'a str; 4],
    numbers: [i64; 3],
}

impl<'a> Content<'a> {
    const TEXTS: [&'static str; 4] = ["MerchantId", "PayerId", "DebitPermissionId", "Currency"];
    const NUMBERS: [&'static str; 3] = ["ReceivedUTC", "DueUTC", "Amount"];

    fn of_row(batch: &'a Collections, row: &Collection) -> Self {
        let [merchant, payer, permission] =
            [row.merchant_id, row.payer_id, row.permission_id].map(|id| batch.identity(id));
        Self {
            texts: [merchant, payer, permission, row.amount.currency().code()],
            numbers: [row.received, row.due, row.amount.minor()],
        }
    }

    fn of_stored(row: &'a Stored) -> Self {
        Self {
            texts: [&row.merchant, &row.payer, identity(&row.permission_id), &row.currency],
            numbers: [row.received, row.due, row.amount],
        }
    }

    fn difference(&self, other: &Self) -> Option<&'static str> {
        let text = (0..self.texts.len()).find(|at| self.texts[*at] != other.texts[*at]);
        let number = (0..self.numbers.len()).find(|at| self.numbers[*at] != other.numbers[*at]);
        text.map(|at| Self::TEXTS[at]).or(number.map(|at| Self::NUMBERS[at]))
    }
}

#[derive(Clone, Copy)]
enum Earlier<'a> {
    Stored(&'a Stored),
    InBatch(&'a Collection),
}

/// Goes in line order, and only an accepted row makes a merchant, payer or hash known.
pub fn decide(batch: &Collections, known: &Known) -> Decision {
    let mut merchants: HashMap<&str, (&str, &str)> =
        known.merchants.iter().map(|(id, key, name)| (&**id, (&**key, &**name))).collect();
    let mut payers: HashMap<&str, &str> = HashMap::with_capacity(batch.rows.len());
    payers.extend(known.payers.iter().map(|(id, key)| (&**id, &**key)));
    let mut hashes: HashMap<&Hash, Earlier> = HashMap::with_capacity(batch.rows.len());
    hashes.extend(known.collections.iter().map(|stored| (&stored.hash, Earlier::Stored(stored))));
    let (mut decision, mut renamed) = (Decision::default(), HashSet::default());

    for (index, row) in batch.rows.iter().enumerate() {
        let mut note = |rejected, code: &str, detail| {
            decision.notes.push(RowNote {
                line: row.line,
                rejected,
                code: code.to_owned(),
                detail,
            });
        };
        let (merchant, payer) = (batch.identity(row.merchant_id), batch.identity(row.payer_id));
        let [merchant_key, payer_key, name] =
            [row.merchant_key, row.payer_key, row.merchant_name].map(|span| batch.text(span));
        let (known_merchant, known_payer) = (merchants.get(merchant), payers.get(payer));
        if known_merchant.is_some_and(|(key, _)| *key != merchant_key) {
            note(true, "merchant_key_conflict", other_key("Merchant", batch.text(row.merchant_id)));
            continue;
        }
        if known_payer.is_some_and(|key| *key != payer_key) {
            note(true, "payer_key_conflict", other_key("Payer", batch.text(row.payer_id)));
            continue;
        }
        if let Some(earlier) = hashes.get(&row.hash) {
            let earlier = match *earlier {
                Earlier::Stored(stored) => Content::of_stored(stored),
                Earlier::InBatch(earlier) => Content::of_row(batch, earlier),
            };
            match earlier.difference(&Content::of_row(batch, row)) {
                None => decision.duplicates += 1,
                Some(column) => {
                    let detail = format!("this hash is already known with another {column}");
                    note(true, "conflict", detail);
                }
            }
            continue;
        }
        match known_merchant {
            Some((_, kept)) if *kept != name && renamed.insert((merchant, name)) => {
                let (name, kept) = (quoted(name), quoted(kept));
                let detail =
                    format!("the merchant is called {name} here, and keeps the name {kept}");
                note(false, "other_merchant_name", detail);
            }
            Some(_) => {}
            None => {
                merchants.insert(merchant, (merchant_key, name));
                decision.new_merchants.push(index);
            }
        }
        if known_payer.is_none() {
            payers.insert(payer, payer_key);
            decision.new_payers.push(index);
        }
        hashes.insert(&row.hash, Earlier::InBatch(row));
        decision.accepted.push(index);
    }
    decision
}

fn other_key(party: &str, id: &str) -> String {
    format!("{party}Id {} is already known with another {party}PubKey", quoted(id))
}

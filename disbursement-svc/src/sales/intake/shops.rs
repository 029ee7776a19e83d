//! The merchants that a file names, and the ids that its rows are stored under.
//!
//! With `ids=per_merchant`, a shop's order 1001 is stored as `shop:1001`. The same file may be sent
//! once with that option and once without, so a record that the shop has under the one id is also
//! found by the other.

mod store;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::column, error::Refusal, input};
use sqlx::PgConnection;

use crate::{
    ids::Id,
    merchants::{self, terms},
    rejection::Rejection,
    spellings::{self, Record},
};

#[derive(Debug, Clone)]
pub struct Shop {
    pub id: i32,
    pub reference: String,
    pub code: String,
    pub currency: Currency,
    pub live_on: Date,
    pub ends_on: Option<Date>,
    /// What stands before the numbers that it gives its own records.
    prefix: String,
    /// False spares a large file from looking for each of its records twice.
    may_have_other_ids: bool,
}

pub struct Shops {
    ids_per_merchant: bool,
    /// By the key of the reference as the file has it.
    known: HashMap<String, Shop>,
}

/// An id in a row, and the merchant that the row names.
pub struct RowId<'a> {
    pub shop: Option<&'a Shop>,
    pub id: &'a mut String,
}

impl Shops {
    pub fn new(ids_per_merchant: bool) -> Self {
        Self { ids_per_merchant, known: HashMap::default() }
    }

    /// The keys of those references that `learn` has yet to find.
    pub fn unknown<'a>(&self, references: impl Iterator<Item = &'a str>) -> Vec<String> {
        let keys = references.filter_map(terms::key).filter(|key| !self.known.contains_key(key));
        keys.collect::<HashSet<String>>().into_iter().collect()
    }

    pub async fn learn(&mut self, connection: &mut PgConnection, keys: &[String]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let found = Vec::from_iter(merchants::by_keys(&mut *connection, keys).await?);
        let ids = column(&found, |(_, merchant)| merchant.id);
        let prefixes = column(&found, |(_, merchant)| prefix(&merchant.terms.reference));
        let with_other_ids = if self.ids_per_merchant {
            store::with_orders(connection, &ids).await?
        } else {
            store::with_prefixed_ids(connection, &ids, &prefixes).await?
        };
        for ((key, merchant), prefix) in found.into_iter().zip(prefixes) {
            let shop = Shop {
                id: merchant.id,
                reference: merchant.terms.reference,
                code: merchant.code,
                currency: merchant.terms.currency,
                live_on: merchant.terms.contract.schedule.live_on,
                ends_on: merchant.terms.contract.ends_on,
                prefix,
                may_have_other_ids: with_other_ids.contains(&merchant.id),
            };
            self.known.insert(key, shop);
        }
        Ok(())
    }

    pub fn find(&self, reference: &str) -> Result<&Shop, Refusal> {
        input::id("merchant_reference", reference.trim(), terms::MAX_REFERENCE_CHARS)?;
        let shop = terms::key(reference).and_then(|key| self.known.get(&key));
        Ok(shop.ok_or_else(|| Rejection::UnknownMerchant(reference.to_owned()))?)
    }

    pub fn by_id(self) -> HashMap<i32, Shop> {
        self.known.into_values().map(|shop| (shop.id, shop)).collect()
    }

    /// Whether the ids of this shop's orders are stored as they are written, accents aside.
    pub fn keeps_ids(&self, shop: &Shop) -> bool {
        !self.ids_per_merchant && !shop.may_have_other_ids
    }

    /// Turns each id as written into the one that its record has, or will have.
    pub async fn settle_ids(
        &self,
        connection: &mut PgConnection,
        record: Record,
        mut ids: Vec<RowId<'_>>,
    ) -> Result<()> {
        let written = ids.iter_mut().map(|row| &mut *row.id).collect();
        spellings::respell(&mut *connection, record, written).await?;

        let mut in_doubt = Vec::new();
        for RowId { shop, id } in ids {
            // An empty or damaged id stays as it is, to be dealt with by its own rule.
            let (Some(shop), Ok(parsed)) = (shop, Id::parse("id", id)) else { continue };
            let mut other = [shop.prefix.as_str(), parsed.key].concat();
            if self.ids_per_merchant {
                let bare = parsed.key.to_owned();
                *id = std::mem::replace(&mut other, bare);
            }
            // A shop without orders may still have adjustments under their bare ids.
            if shop.may_have_other_ids || self.ids_per_merchant && record == Record::Adjustment {
                in_doubt.push((shop.id, id, other));
            }
        }
        prefer_what_is_stored(connection, record, in_doubt).await
    }
}

fn prefix(reference: &str) -> String {
    spellings::composed(reference) + ":"
}

/// Each is a merchant, an id, and the other id under which that merchant may have the record.
async fn prefer_what_is_stored(
    connection: &mut PgConnection,
    record: Record,
    mut in_doubt: Vec<(i32, &mut String, String)>,
) -> Result<()> {
    if in_doubt.is_empty() {
        return Ok(());
    }
    let others = column(&in_doubt, |(_, _, other)| other.clone());
    let owners = spellings::owners(&mut *connection, record, &others).await?;
    in_doubt.retain(|(merchant_id, _, other)| owners.get(other) == Some(merchant_id));
    if in_doubt.is_empty() {
        return Ok(());
    }
    let key = |id: &str| Id::stored(id.trim()).key.to_owned();
    let own_keys = column(&in_doubt, |(_, id, _)| key(id));
    let owners = spellings::owners(connection, record, &own_keys).await?;
    for (merchant_id, id, other) in in_doubt {
        if owners.get(&key(id)) != Some(&merchant_id) {
            *id = other;
        }
    }
    Ok(())
}

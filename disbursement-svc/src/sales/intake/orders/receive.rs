//! Checks each order as it arrives, and sorts those that pass by identity.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use jiff::civil::Date;
use money::{Currency, Money, Number};
use platform::{Result, error::Refusal, input};
use proto::disbursement::{OrderRows, OrderSource, intake_request::Part};
use rules::calendar;
use sha2::{Digest, Sha256};
use sqlx::PgPool;
use tokio::task::block_in_place;

use super::{
    candidate::{self, Extras, Identity},
    columns::{self, Row, Written},
};
use crate::{
    ids::Id,
    merchants::terms::check_currency,
    rejection::Rejection,
    sales::{
        checks::{self, Content, MAX_DAYS_AHEAD},
        intake::{
            Header,
            parts::{Parts, wrong_kind},
            shops::{RowId, Shop, Shops},
            sorter::{Sorted, Sorter},
            spool,
            tally::{Tally, Verdict},
        },
    },
    spellings::Record,
};

pub struct Received {
    pub candidates: Sorted,
    pub count: u64,
    /// What each merchant's orders come to, at most `i64::MAX`.
    pub sums: HashMap<i32, i64>,
    /// The merchants, as they were when the amounts were read.
    pub shops: HashMap<i32, Shop>,
    /// The same for any order of the same rows. None where every order has an id.
    pub fingerprint: Option<[u8; 16]>,
    pub rejected: Verdict,
    pub refunds: Sorted,
    pub chargebacks: Sorted,
    has_running_totals: bool,
}

impl Received {
    pub fn takes_money_back(&self) -> bool {
        self.has_running_totals || !self.refunds.is_empty() || !self.chargebacks.is_empty()
    }
}

struct Receiver {
    today: Date,
    good_days: RangeInclusive<i32>,
    candidates: Sorter,
    refunds: Sorter,
    chargebacks: Sorter,
    has_running_totals: bool,
    count: u64,
    sums: HashMap<i32, i64>,
    tally: Tally,
    rows: u64,
    /// The sum of the hashes of the orders without ids.
    hashes: Option<u128>,
}

pub async fn receive(pool: &PgPool, header: &Header, mut parts: Parts) -> Result<Received> {
    let mut receiver = Receiver::new(header.today);
    let mut shops = Shops::new(header.ids_per_merchant);
    while let Some(part) = parts.next().await? {
        let Part::Orders(mut rows) = part else { return Err(wrong_kind()) };
        let unknown = shops.unknown(rows.sources.iter().map(|it| it.merchant_reference.as_str()));
        if !unknown.is_empty() {
            shops.learn(&mut *pool.acquire().await?, &unknown).await?;
        }
        let sources: Vec<_> = rows.sources.iter().map(|source| shop_of(source, &shops)).collect();
        if !rows.ids.is_ascii() || !sources.iter().flatten().all(|shop| shops.keeps_ids(shop)) {
            settle_ids(pool, &shops, &sources, &mut rows).await?;
        }
        block_in_place(|| receiver.take(&rows, &sources))?;
    }
    block_in_place(|| receiver.finish(shops))
}

fn shop_of<'a>(source: &OrderSource, shops: &'a Shops) -> Result<&'a Shop, Refusal> {
    let shop = shops.find(&source.merchant_reference)?;
    check_currency(&source.currencies, shop.currency)?;
    Ok(shop)
}

async fn settle_ids(
    pool: &PgPool,
    shops: &Shops,
    sources: &[Result<&Shop, Refusal>],
    rows: &mut OrderRows,
) -> Result<()> {
    let (mut ids, mut owners) = (Vec::new(), Vec::new());
    for row in columns::rows(rows) {
        let row = row?;
        ids.push(row.id.to_owned());
        owners.push(sources[row.source].as_ref().ok().copied());
    }
    let in_rows = owners.into_iter().zip(&mut ids).map(|(shop, id)| RowId { shop, id }).collect();
    shops.settle_ids(&mut *pool.acquire().await?, Record::Order, in_rows).await?;
    columns::replace_ids(rows, &ids);
    Ok(())
}

/// An order that has passed the checks that need no other.
struct Checked<'a> {
    id: Option<Id<'a>>,
    shop: &'a Shop,
    content: Content,
    extras: Extras,
}

impl Receiver {
    fn new(today: Date) -> Self {
        let last_day = calendar::unix_day(today) + MAX_DAYS_AHEAD;
        Self {
            today,
            good_days: calendar::unix_day(input::FIRST_DATE)..=last_day,
            candidates: Sorter::default(),
            refunds: Sorter::default(),
            chargebacks: Sorter::default(),
            has_running_totals: false,
            count: 0,
            sums: HashMap::default(),
            tally: Tally::default(),
            rows: 0,
            hashes: None,
        }
    }

    fn take(&mut self, rows: &OrderRows, sources: &[Result<&Shop, Refusal>]) -> Result<()> {
        for row in columns::rows(rows) {
            let row = row?;
            self.rows += 1;
            if row.id.is_empty() {
                let hash = hash(&rows.sources[row.source], &row);
                self.hashes = Some(self.hashes.unwrap_or(0).wrapping_add(hash));
            }
            match self.check(&row, &sources[row.source]) {
                Ok(order) => self.keep(row.line, order)?,
                Err(refusal) => self.tally.count(row.line, Err(refusal))?,
            }
        }
        for refund in &rows.refunds {
            spool::push(&mut self.refunds, refund.line, refund)?;
        }
        for chargeback in &rows.chargebacks {
            spool::push(&mut self.chargebacks, chargeback.line, chargeback)?;
        }
        Ok(())
    }

    fn check<'a>(
        &self,
        row: &Row<'a>,
        shop: &Result<&'a Shop, Refusal>,
    ) -> Result<Checked<'a>, Refusal> {
        let id = (!row.id.is_empty()).then(|| Id::parse("id", row.id)).transpose()?;
        let shop = shop.clone()?;
        let amount = minor_units("amount", row.amount, shop.currency)?;
        if !self.good_days.contains(&row.unix_day) {
            checks::created_on(&calendar::from_unix_day(row.unix_day).to_string(), self.today)?;
        }
        let refunded = match row.refunded.filter(|_| id.is_some()) {
            Some(Written { digits: 0, .. }) => Some(0),
            Some(written) => Some(minor_units("refunded", written, shop.currency)?),
            None => None,
        };
        if let Some(refunded) = refunded.filter(|refunded| *refunded > amount) {
            let [refunded, amount] = [refunded, amount].map(|minor| shop.currency.format(minor));
            return Err(Rejection::RefundedAboveAmount { refunded, amount }.into());
        }
        let content = Content { merchant_id: shop.id, unix_day: row.unix_day, amount };
        Ok(Checked { id, shop, content, extras: Extras { unread_hash: row.unread_hash, refunded } })
    }

    fn keep(&mut self, line: u32, order: Checked) -> Result<()> {
        let Checked { id, shop, content, extras } = order;
        let prefix;
        let identity = match id {
            Some(Id { written, key }) => {
                Identity::Id { key, zeros: (written.len() - key.len()) as u8 }
            }
            None => {
                let day = calendar::digits(calendar::from_unix_day(content.unix_day));
                prefix = format!("{}-{day}-{}-", shop.code, content.amount);
                Identity::Prefix(&prefix)
            }
        };
        self.count += 1;
        let sum = self.sums.entry(content.merchant_id).or_default();
        *sum = sum.saturating_add(content.amount);
        self.has_running_totals |= extras.refunded.is_some();
        let write =
            |record: &mut Vec<u8>| candidate::encode(record, identity, line, content, extras);
        Ok(self.candidates.push(write)?)
    }

    fn finish(self, shops: Shops) -> Result<Received> {
        Ok(Received {
            candidates: self.candidates.finish()?,
            count: self.count,
            sums: self.sums,
            shops: shops.by_id(),
            fingerprint: self.hashes.map(|sum| sum.wrapping_add(self.rows.into()).to_be_bytes()),
            rejected: self.tally.finish()?,
            refunds: self.refunds.finish()?,
            chargebacks: self.chargebacks.finish()?,
            has_running_totals: self.has_running_totals,
        })
    }
}

/// Of an amount that must be above zero.
fn minor_units(field: &str, written: Written, currency: Currency) -> Result<i64, Refusal> {
    let number = Number::new(written.digits, written.scale)
        .map_err(|error| Refusal::invalid("invalid_amount", format!("{field} {error}")))?;
    match Money::exact(number, currency) {
        Ok(money) if money.minor() > 0 => Ok(money.minor()),
        // The slow way, for its message.
        _ => input::positive_amount(field, &number.to_string(), currency).map(Money::minor),
    }
}

/// Of the row as parsed, so that it does not depend on which merchants are known.
fn hash(source: &OrderSource, row: &Row) -> u128 {
    let Written { digits, scale } = row.amount;
    let number = Number::new(digits, scale);
    let (digits, scale) = number.map_or((digits, scale), |it| (it.digits(), it.scale()));
    let hash = Sha256::new()
        .chain_update(row.unix_day.to_be_bytes())
        .chain_update(digits.to_be_bytes())
        .chain_update(scale.to_be_bytes())
        .chain_update(source.merchant_reference.to_lowercase())
        .finalize();
    u128::from_be_bytes(std::array::from_fn(|at| hash[at]))
}

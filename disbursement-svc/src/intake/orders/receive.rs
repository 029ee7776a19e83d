//! Checks each order as it arrives, and sorts those that pass by identity.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use jiff::civil::Date;
use money::{Currency, Money, Number};
use platform::{Result, error::Refusal, input};
use proto::disbursement::{OrderRows, OrderSource, intake_request::Part};
use sha2::{Digest, Sha256};
use tokio::task::block_in_place;

use super::candidate::{self, Identity};
use crate::{
    app::App,
    calendar,
    intake::{
        Parts, malformed,
        sorter::{Sorted, Sorter},
        tally::{Tally, Verdict},
        wrong_kind,
    },
    merchant::{self, terms},
    order::rules::{self, Content, Id, MAX_DAYS_AHEAD},
    rejection::Rejection,
};

pub struct Received {
    pub candidates: Sorted,
    pub count: u64,
    /// The currency that each merchant's amounts were read in.
    pub currencies: HashMap<i32, Currency>,
    /// The same for any order of the same rows. None where every order has an id.
    pub fingerprint: Option<[u8; 16]>,
    pub rejected: Verdict,
}

struct Payee {
    id: i32,
    code: String,
    currency: Currency,
}

struct Row<'a> {
    line: u32,
    id: &'a str,
    digits: i64,
    scale: u32,
    unix_day: i32,
}

struct Receiver {
    today: Date,
    good_days: RangeInclusive<i32>,
    sorter: Sorter,
    count: u64,
    tally: Tally,
    rows: u64,
    /// The sum of the hashes of the orders without ids.
    hashes: Option<u128>,
}

pub async fn receive(app: &App, mut parts: Parts, today: Date) -> Result<Received> {
    let last_day = calendar::unix_day(today) + MAX_DAYS_AHEAD;
    let mut receiver = Receiver {
        today,
        good_days: calendar::unix_day(input::FIRST_DATE)..=last_day,
        sorter: Sorter::default(),
        count: 0,
        tally: Tally::default(),
        rows: 0,
        hashes: None,
    };
    let mut payees: HashMap<String, Payee> = HashMap::default();
    while let Some(part) = parts.next().await? {
        let Part::Orders(rows) = part else { return Err(wrong_kind()) };
        let keys = rows.sources.iter().filter_map(|source| terms::key(&source.merchant_reference));
        let new: Vec<String> = keys.filter(|key| !payees.contains_key(key)).collect();
        if !new.is_empty() {
            for found in merchant::store::by_keys(&app.pool, &new).await? {
                let currency = found.terms.currency;
                payees.insert(found.key, Payee { id: found.id, code: found.code, currency });
            }
        }
        block_in_place(|| receiver.take(&rows, &payees))?;
    }
    let Receiver { sorter, count, tally, rows, hashes, .. } = receiver;
    block_in_place(|| {
        Ok(Received {
            candidates: sorter.finish()?,
            count,
            currencies: payees.into_values().map(|payee| (payee.id, payee.currency)).collect(),
            fingerprint: hashes.map(|sum| sum.wrapping_add(rows.into()).to_be_bytes()),
            rejected: tally.finish()?,
        })
    })
}

impl Receiver {
    fn take(&mut self, rows: &OrderRows, payees: &HashMap<String, Payee>) -> Result<()> {
        let resolved: Vec<_> = rows.sources.iter().map(|source| resolve(source, payees)).collect();
        let mut ids = rows.ids.as_str();
        for (index, &line) in rows.lines.iter().enumerate() {
            let mut read = || {
                let id;
                (id, ids) = ids.split_at_checked(*rows.id_lengths.get(index)? as usize)?;
                let source = *rows.source_indexes.get(index)? as usize;
                let (digits, scale) =
                    (rows.amount_digits.get(index)?, rows.amount_scales.get(index)?);
                let unix_day = *rows.days.get(index)?;
                let row = Row { line, id, digits: *digits, scale: *scale, unix_day };
                Some((row, rows.sources.get(source)?, &resolved[source]))
            };
            let (row, source, payee) = read().ok_or_else(|| malformed("a column is too short"))?;
            self.rows += 1;
            if row.id.is_empty() {
                self.hashes = Some(self.hashes.unwrap_or(0).wrapping_add(hash(source, &row)));
            }
            match self.check(&row, payee) {
                Ok((id, payee, content)) => self.keep(row.line, id, payee, content)?,
                Err(refusal) => self.tally.count(line, Err(refusal))?,
            }
        }
        Ok(())
    }

    fn check<'a>(
        &self,
        row: &Row<'a>,
        payee: &Result<&'a Payee, Refusal>,
    ) -> Result<(Option<Id<'a>>, &'a Payee, Content), Refusal> {
        let id = (!row.id.is_empty()).then(|| Id::parse("id", row.id)).transpose()?;
        let payee = payee.clone()?;
        let amount = amount(row, payee.currency)?;
        if !self.good_days.contains(&row.unix_day) {
            rules::created_on(&calendar::from_unix_day(row.unix_day).to_string(), self.today)?;
        }
        Ok((id, payee, Content { merchant_id: payee.id, unix_day: row.unix_day, amount }))
    }

    fn keep(&mut self, line: u32, id: Option<Id>, payee: &Payee, content: Content) -> Result<()> {
        let stem;
        let identity = match id {
            Some(Id { written, key }) => {
                Identity::Id { key, zeros: (written.len() - key.len()) as u8 }
            }
            None => {
                let day = calendar::digits(calendar::from_unix_day(content.unix_day));
                stem = format!("{}-{day}-{}-", payee.code, content.amount);
                Identity::Stem(&stem)
            }
        };
        self.count += 1;
        Ok(self.sorter.push(|record| candidate::encode(record, identity, line, content))?)
    }
}

fn resolve<'a>(
    source: &OrderSource,
    payees: &'a HashMap<String, Payee>,
) -> Result<&'a Payee, Refusal> {
    let reference = &source.merchant_reference;
    input::id("merchant_reference", reference.trim(), terms::MAX_REFERENCE_CHARS)?;
    let payee = terms::key(reference).and_then(|key| payees.get(&key));
    let payee = payee.ok_or_else(|| Rejection::UnknownMerchant(reference.clone()))?;
    rules::check_currency(&source.currencies, payee.currency)?;
    Ok(payee)
}

fn amount(row: &Row, currency: Currency) -> Result<i64, Refusal> {
    let number = Number::new(row.digits, row.scale)
        .map_err(|error| Refusal::invalid("invalid_amount", format!("amount {error}")))?;
    match Money::exact(number, currency) {
        Ok(money) if money.minor() > 0 => Ok(money.minor()),
        // The slow way, for its message.
        _ => input::positive_amount("amount", &number.to_string(), currency).map(Money::minor),
    }
}

/// Of the row as parsed, so that it does not depend on which merchants are known.
fn hash(source: &OrderSource, row: &Row) -> u128 {
    let number = Number::new(row.digits, row.scale);
    let (digits, scale) = number.map_or((row.digits, row.scale), |n| (n.digits(), n.scale()));
    let hash = Sha256::new()
        .chain_update(row.unix_day.to_be_bytes())
        .chain_update(digits.to_be_bytes())
        .chain_update(scale.to_be_bytes())
        .chain_update(source.merchant_reference.to_lowercase())
        .finalize();
    u128::from_be_bytes(std::array::from_fn(|at| hash[at]))
}

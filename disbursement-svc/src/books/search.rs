//! Finds records by what a person has in front of them: an id, a shop's own number, or an amount.

mod store;

use money::{Money, Number};
use platform::{Result, identity::Caller, input};
use proto::disbursement::{Match, MatchList, SearchRequest, search_server::Search};
use sqlx::{PgConnection, PgPool};
use tonic::{Request, Response};

use self::store::Found;
use crate::{
    access::{Reply, STAFF_OR_OWNER},
    database,
    ids::{Id, MAX_ID_CHARS},
    merchants,
    sales::orders,
    spellings,
};

/// Only bank payments have an index of amounts. Of each other kind, this many of the latest are read.
const AMOUNTS_AMONG: i64 = 5000;
const MOST_DECIMALS: u32 = 4;

pub struct SearchService {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl Search for SearchService {
    async fn list_matches(&self, request: Request<SearchRequest>) -> Reply<MatchList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let text = input::text("q", request.get_ref().q().trim(), MAX_ID_CHARS)?;
        let own = merchants::scope(&self.pool, &caller, None).await?;
        let found = search(&self.pool, own.map(|merchant| merchant.id), text).await?;
        Ok(Response::new(MatchList { data: found.into_iter().map(to_wire).collect() }))
    }
}

/// A text is taken for an amount only where it is nobody's id.
async fn search(pool: &PgPool, merchant_id: Option<i32>, text: &str) -> Result<Vec<Found>> {
    let mut snapshot = database::begin_snapshot(pool).await?;
    let found = store::by_id(&mut snapshot, merchant_id, &keys(text), text).await?;
    match text.trim_start_matches('-').parse() {
        Ok(amount) if found.is_empty() => by_amount(&mut snapshot, merchant_id, amount).await,
        _ => Ok(found),
    }
}

/// The keys that a text may stand for: with and without a `#`, in either form of an accent.
fn keys(text: &str) -> Vec<String> {
    let number = text.trim_start_matches('#');
    let written = [number, Id::stored(number).key, &format!("#{number}")].map(spellings::forms);
    written.concat()
}

async fn by_amount(
    snapshot: &mut PgConnection,
    merchant_id: Option<i32>,
    amount: Number,
) -> Result<Vec<Found>> {
    // Its minor units depend on the currency, so all are looked for and the wrong ones dropped.
    let in_minor_units =
        |decimals| amount.digits().checked_mul(10_i64.pow(decimals - amount.scale()));
    let amounts: Vec<i64> = (amount.scale()..=MOST_DECIMALS).filter_map(in_minor_units).collect();
    let order_keys =
        orders::latest_of_amounts(snapshot, merchant_id, &amounts, AMOUNTS_AMONG).await?;
    let mut found =
        store::by_amount(snapshot, merchant_id, &order_keys, &amounts, AMOUNTS_AMONG).await?;
    found.retain(|record| {
        Money::exact(amount, *record.currency).is_ok_and(|it| it.minor() == record.matched.abs())
    });
    Ok(found)
}

fn to_wire(found: Found) -> Match {
    Match {
        kind: found.kind,
        id: found.id,
        name: found.name,
        merchant_reference: found.merchant_reference,
        date: found.day.to_string(),
        amount: found.currency.format(found.amount),
        currency: found.currency.to_string(),
    }
}

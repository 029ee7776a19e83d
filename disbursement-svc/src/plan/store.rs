//! The SQL for plans.

use foldhash::HashMap;
use jiff::civil::Date;
use money::{Currency, Rate};
use platform::{Error, Result, db::Sql, page::Page};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgExecutor, Row, postgres::PgRow};

use super::pricing::{Plan, PriceList, Tier, Tiers};
use crate::merchant::Merchant;

impl FromRow<'_, PgRow> for Plan {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let (starts, rates): (Vec<i64>, Vec<Decimal>) =
            (row.try_get("tier_starts")?, row.try_get("tier_rates")?);
        let tier = |(from, rate)| Rate::try_from(rate).map(|rate| Tier { from, rate });
        let tiers: Result<_, _> = starts.into_iter().zip(rates).map(tier).collect();
        let tiers = tiers.map_err(sqlx::Error::decode)?;
        Ok(Self {
            id: row.try_get("id")?,
            merchant_id: row.try_get("merchant_id")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            effective_from: row.try_get::<Sql<Date>, _>("effective_from")?.0,
            tiers: Tiers::new(tiers).map_err(sqlx::Error::decode)?,
            rounding: row.try_get("rounding")?,
            basis: row.try_get("basis")?,
        })
    }
}

/// Every plan that may price an order of these merchants.
pub async fn price_list(database: impl PgExecutor<'_>, merchant_ids: &[i32]) -> Result<PriceList> {
    let query =
        sqlx::query_as("select * from plans where merchant_id is null or merchant_id = any($1)");
    Ok(PriceList::new(query.bind(merchant_ids).fetch_all(database).await?))
}

/// Plans that stored rows refer to.
#[derive(Debug, Default)]
pub struct Plans(HashMap<i32, Plan>);

impl Plans {
    pub async fn load(
        database: impl PgExecutor<'_>,
        ids: impl IntoIterator<Item = i32>,
    ) -> Result<Self> {
        let ids: foldhash::HashSet<i32> = ids.into_iter().collect();
        let query = sqlx::query_as("select * from plans where id = any($1)");
        let plans: Vec<Plan> = query.bind(Vec::from_iter(ids)).fetch_all(database).await?;
        Ok(Self(plans.into_iter().map(|plan| (plan.id, plan)).collect()))
    }

    pub fn get(&self, id: i32) -> Result<&Plan> {
        self.0.get(&id).ok_or_else(|| Error::internal(format!("plan {id} is missing")))
    }
}

/// Gives the new plan's id.
pub async fn insert(transaction: &mut PgConnection, plan: &Plan) -> Result<i32> {
    Ok(sqlx::query_scalar(
        "insert into plans (merchant_id, currency, effective_from, tier_starts, tier_rates,
                            rounding, basis)
         values ($1, $2, $3, $4, $5, $6, $7) returning id",
    )
    .bind(plan.merchant_id)
    .bind(Sql(plan.currency))
    .bind(Sql(plan.effective_from))
    .bind(plan.tiers.iter().map(|tier| tier.from).collect::<Vec<_>>())
    .bind(plan.tiers.iter().map(|tier| Decimal::from(tier.rate)).collect::<Vec<_>>())
    .bind(plan.rounding)
    .bind(plan.basis)
    .fetch_one(transaction)
    .await?)
}

/// The merchant and day of the latest stored order that a new plan would take over.
pub async fn last_repriced(
    transaction: &mut PgConnection,
    plan: &Plan,
) -> Result<Option<(String, Sql<Date>)>> {
    Ok(sqlx::query_as(
        "select m.reference, latest.day
         from merchants m, lateral (
             select max(day) as day from lots
             where merchant_id = m.id and day >= $3 and day < (
                 -- Up to the next plan of the same owner. A default also ends at a merchant's own.
                 select coalesce(min(effective_from), 'infinity') from plans p
                 where p.currency = $2
                   and (p.merchant_id is not distinct from $1 and p.effective_from > $3
                        or $1 is null and p.merchant_id = m.id))) latest
         where ($1 is null or m.id = $1) and m.currency = $2 and latest.day is not null
         order by latest.day desc limit 1",
    )
    .bind(plan.merchant_id)
    .bind(Sql(plan.currency))
    .bind(Sql(plan.effective_from))
    .fetch_optional(transaction)
    .await?)
}

#[derive(FromRow)]
pub struct Listed {
    #[sqlx(flatten)]
    pub plan: Plan,
    pub merchant_reference: Option<String>,
}

pub async fn page(
    database: impl PgExecutor<'_>,
    merchant: Option<&Merchant>,
    page: &Page<i32>,
) -> Result<Vec<Listed>> {
    Ok(sqlx::query_as(
        "select p.*, m.reference merchant_reference
         from plans p left join merchants m on m.id = p.merchant_id
         where p.id > $1 and ($3 is null or m.id = $3 or m.id is null and p.currency = $4)
         order by p.id limit $2",
    )
    .bind(page.after.unwrap_or(0))
    .bind(page.fetch())
    .bind(merchant.map(|merchant| merchant.id))
    .bind(merchant.map(|merchant| Sql(merchant.terms.currency)))
    .fetch_all(database)
    .await?)
}

//! The SQL for plans.

use money::{Currency, Rate};
use platform::{Result, copy::column, db::Sql, page::Page};
use rules::pricing::{Plan, PriceList, Prices, Tier};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgExecutor, Row, postgres::PgRow};

use crate::{database::Columns, merchants::Merchant};

/// The default plan for EUR, which the first migration stores.
pub const BUILT_IN: i32 = 1;

/// A plan, and whose it is.
pub struct Listed {
    pub plan: Plan,
    pub merchant_reference: Option<String>,
}

macro_rules! select_plans {
    ($rest:literal) => {
        concat!(
            "select id, merchant_id, currency, effective_from, tier_starts, tier_rates, tier_fixed,
                    rounding, basis, minimum, maximum, on_refund,
                    (select reference from merchants m where m.id = merchant_id) merchant_reference
             from plans ",
            $rest
        )
    };
}

impl FromRow<'_, PgRow> for Listed {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let prices = Prices {
            tiers: tiers(row)?,
            rounding: row.word("rounding")?,
            basis: row.word("basis")?,
            minimum: row.try_get("minimum")?,
            maximum: row.try_get("maximum")?,
            on_refund: row.word("on_refund")?,
        };
        let plan = Plan {
            id: row.try_get("id")?,
            merchant_id: row.try_get("merchant_id")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            effective_from: row.date("effective_from")?,
            prices: prices.checked().map_err(sqlx::Error::decode)?,
        };
        Ok(Self { plan, merchant_reference: row.try_get("merchant_reference")? })
    }
}

fn tiers(row: &PgRow) -> sqlx::Result<Vec<Tier>> {
    let starts: Vec<i64> = row.try_get("tier_starts")?;
    let rates: Vec<Decimal> = row.try_get("tier_rates")?;
    let fixed_parts: Vec<i64> = row.try_get("tier_fixed")?;
    let mut tiers = Vec::new();
    for ((from, rate), fixed) in starts.into_iter().zip(rates).zip(fixed_parts) {
        let rate = Rate::try_from(rate).map_err(sqlx::Error::decode)?;
        tiers.push(Tier { from, rate, fixed });
    }
    Ok(tiers)
}

fn plans_of(listed: Vec<Listed>) -> Vec<Plan> {
    listed.into_iter().map(|listed| listed.plan).collect()
}

/// Every plan that may price an order of these merchants.
pub async fn price_list(database: impl PgExecutor<'_>, merchant_ids: &[i32]) -> Result<PriceList> {
    let query = sqlx::query_as(select_plans!("where merchant_id is null or merchant_id = any($1)"));
    Ok(PriceList::new(plans_of(query.bind(merchant_ids).fetch_all(database).await?)))
}

pub async fn by_ids(database: impl PgExecutor<'_>, ids: &[i32]) -> Result<Vec<Plan>> {
    let query = sqlx::query_as(select_plans!("where id = any($1)"));
    Ok(plans_of(query.bind(ids).fetch_all(database).await?))
}

pub async fn find(database: impl PgExecutor<'_>, id: i32) -> Result<Option<Listed>> {
    Ok(sqlx::query_as(select_plans!("where id = $1")).bind(id).fetch_optional(database).await?)
}

/// The plan that counts among those with this one's owner, currency and `effective_from`.
pub async fn newest_of_same_start(
    connection: &mut PgConnection,
    plan: &Plan,
) -> Result<Option<Listed>> {
    Ok(sqlx::query_as(select_plans!(
        "where merchant_id is not distinct from $1 and currency = $2 and effective_from = $3
         order by id desc limit 1"
    ))
    .bind(plan.merchant_id)
    .bind(Sql(plan.currency))
    .bind(Sql(plan.effective_from))
    .fetch_optional(connection)
    .await?)
}

/// The plan that would price this one's first day if this one did not exist.
pub async fn otherwise_in_force(
    connection: &mut PgConnection,
    plan: &Plan,
) -> Result<Option<Plan>> {
    let found: Option<Listed> = sqlx::query_as(select_plans!(
        "where (merchant_id is null or merchant_id = $1) and currency = $2
           and effective_from <= $3 and id <> $4
         order by merchant_id is null, effective_from desc, id desc limit 1"
    ))
    .bind(plan.merchant_id)
    .bind(Sql(plan.currency))
    .bind(Sql(plan.effective_from))
    .bind(plan.id)
    .fetch_optional(connection)
    .await?;
    Ok(found.map(|listed| listed.plan))
}

/// With a merchant: its own plans, and the defaults of its currency.
pub async fn page(
    database: impl PgExecutor<'_>,
    merchant: Option<&Merchant>,
    page: &Page<i32>,
) -> Result<Vec<Listed>> {
    Ok(sqlx::query_as(select_plans!(
        "where id > $1 and ($3 is null or merchant_id = $3 or merchant_id is null and currency = $4)
         order by id limit $2"
    ))
    .bind(page.after.unwrap_or(0))
    .bind(page.fetch())
    .bind(merchant.map(|merchant| merchant.id))
    .bind(merchant.map(|merchant| Sql(merchant.terms.currency)))
    .fetch_all(database)
    .await?)
}

/// Gives the new plan's id.
pub async fn insert(transaction: &mut PgConnection, plan: &Plan) -> Result<i32> {
    let prices = &plan.prices;
    Ok(sqlx::query_scalar(
        "insert into plans (merchant_id, currency, effective_from, tier_starts, tier_rates,
                            tier_fixed, rounding, basis, minimum, maximum, on_refund)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) returning id",
    )
    .bind(plan.merchant_id)
    .bind(Sql(plan.currency))
    .bind(Sql(plan.effective_from))
    .bind(column(&prices.tiers, |tier| tier.from))
    .bind(column(&prices.tiers, |tier| Decimal::from(tier.rate)))
    .bind(column(&prices.tiers, |tier| tier.fixed))
    .bind(prices.rounding.to_string())
    .bind(prices.basis.to_string())
    .bind(prices.minimum)
    .bind(prices.maximum)
    .bind(prices.on_refund.to_string())
    .fetch_one(transaction)
    .await?)
}

pub async fn delete(transaction: &mut PgConnection, id: i32) -> Result<()> {
    sqlx::query("delete from plans where id = $1").bind(id).execute(transaction).await?;
    Ok(())
}

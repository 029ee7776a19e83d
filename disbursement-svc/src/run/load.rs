//! Reads what a run needs to know of some merchants, and settles them.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use jiff::civil::Date;
use platform::{Result, db::Sql};
use sqlx::PgConnection;
use tokio::task::spawn_blocking;

use super::settle::{self, Account, Month, Settlement, UnpaidLot, UnpaidRefund};
use crate::{merchant::Merchant, plan::store::Plans};

/// How far a run reaches: to a payout day, and to the last file that it sees.
#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub struct Reach {
    pub through: Sql<Date>,
    pub horizon: i64,
}

#[derive(sqlx::FromRow)]
struct MonthRow {
    merchant_id: i32,
    month: Sql<Date>,
    #[sqlx(flatten)]
    totals: Month,
}

/// Gives each merchant's id, and its settlement or why it has none.
pub async fn settle(
    transaction: &mut PgConnection,
    merchants: Vec<Merchant>,
    reach: Reach,
) -> Result<Vec<(i32, Result<Settlement>)>> {
    let account = |merchant: Merchant| {
        let (lots, refunds, months, waiting_fees) = Default::default();
        (merchant.id, Account { merchant, lots, refunds, months, waiting_fees })
    };
    let mut accounts = Accounts(merchants.into_iter().map(account).collect());
    // Refunds first: the order of any that is seen then, is seen among the lots.
    accounts.load_refunds(transaction, reach).await?;
    accounts.load_lots(transaction, reach).await?;
    accounts.load_months(transaction).await?;
    let lots = accounts.0.values().flat_map(|account| &account.lots);
    let plan_ids: foldhash::HashSet<i32> = lots.map(|lot| lot.plan_id).collect();
    let plans = Plans::load(transaction, plan_ids).await?;
    let one = move |(id, account)| (id, settle::settle(account, &plans, *reach.through));
    Ok(spawn_blocking(move || accounts.0.into_iter().map(one).collect()).await?)
}

struct Accounts(BTreeMap<i32, Account>);

impl Accounts {
    fn ids(&self) -> Vec<i32> {
        self.0.keys().copied().collect()
    }

    fn of(&mut self, merchant_id: i32) -> &mut Account {
        self.0.get_mut(&merchant_id).expect("each query asks only for these merchants")
    }

    async fn load_refunds(&mut self, transaction: &mut PgConnection, reach: Reach) -> Result<()> {
        let mut rows = sqlx::query_as(
            "select merchant_id, key, day, amount from refunds
             where merchant_id = any($1) and disbursement is null and day < $2 and horizon <= $3",
        )
        .bind(self.ids())
        .bind(reach.through)
        .bind(reach.horizon)
        .fetch(transaction);
        while let Some((merchant_id, key, Sql(day), amount)) = rows.try_next().await? {
            self.of(merchant_id).refunds.push(UnpaidRefund { key, day, amount });
        }
        Ok(())
    }

    async fn load_lots(&mut self, transaction: &mut PgConnection, reach: Reach) -> Result<()> {
        // `offset 0` keeps the planner from reading paid lots too, however stale its statistics.
        let mut rows = sqlx::query_as(
            "select u.merchant_id, l.id, l.day, l.plan_id, l.order_count, l.gross, l.fees
             from unpaid_lots u, lateral (select * from lots where id = u.lot_id offset 0) l
             where u.merchant_id = any($1) and l.day < $2 and coalesce(l.intake_id, 0) <= $3",
        )
        .bind(self.ids())
        .bind(reach.through)
        .bind(reach.horizon)
        .fetch(transaction);
        while let Some(row) = rows.try_next().await? {
            let (merchant_id, id, Sql(day), plan_id, order_count, gross, fees) = row;
            self.of(merchant_id).lots.push(UnpaidLot {
                id,
                day,
                plan_id,
                order_count,
                gross,
                fees,
            });
        }
        Ok(())
    }

    async fn load_months(&mut self, transaction: &mut PgConnection) -> Result<()> {
        let months = sqlx::query_as("select * from merchant_months where merchant_id = any($1)");
        let months: Vec<MonthRow> = months.bind(self.ids()).fetch_all(&mut *transaction).await?;
        for MonthRow { merchant_id, month, totals } in months {
            self.of(merchant_id).months.insert(*month, totals);
        }
        let waiting: Vec<(i32, i64)> = sqlx::query_as(
            "select merchant_id, sum(amount)::int8 from fee_entries
             where disbursement is null and merchant_id = any($1) group by merchant_id",
        )
        .bind(self.ids())
        .fetch_all(transaction)
        .await?;
        for (merchant_id, sum) in waiting {
            self.of(merchant_id).waiting_fees = sum;
        }
        Ok(())
    }
}

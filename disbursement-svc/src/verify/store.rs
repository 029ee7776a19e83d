//! The SQL of the checks. None of it is shared with the code that writes the records.
//!
//! No query is kept as a prepared statement, whose plan may date from when the tables were small.

use futures::stream::BoxStream;
use jiff::civil::Date;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgPool, PgTransaction};

/// A check that SQL makes alone.
pub struct SqlCheck {
    pub name: &'static str,
    /// What is true if it passes.
    pub holds: &'static str,
    /// Gives one line of text for each fault.
    query: &'static str,
}

pub const SQL_CHECKS: [SqlCheck; 17] = [
    SqlCheck {
        name: "orders_paid_once",
        holds: "each order that is due is in exactly one disbursement",
        query: include_str!("store/paid_once.sql"),
    },
    SqlCheck {
        name: "imports_are_whole",
        holds: "each import still has the orders and refunds that it accepted",
        query: include_str!("store/imports.sql"),
    },
    SqlCheck {
        name: "refunds_within_orders",
        holds: "no order is refunded by more than its amount",
        query: include_str!("store/refunds.sql"),
    },
    SqlCheck {
        name: "corrections_are_unchanged",
        holds: "each adjustment is as it was entered, and each reversal undoes exactly its original",
        query: include_str!("store/corrections.sql"),
    },
    SqlCheck {
        name: "disbursements_equal_lines",
        holds: "each disbursement is the sum of its orders, refunds and fees",
        query: include_str!("store/lines.sql"),
    },
    SqlCheck {
        name: "vat_follows_charges",
        holds: "each month's VAT is its rate on the month's charges, rounded once",
        query: include_str!("store/vat.sql"),
    },
    SqlCheck {
        name: "reserves_come_back",
        holds: "each reserve follows its rate, and comes back whole when it is due",
        query: include_str!("store/reserves.sql"),
    },
    SqlCheck {
        name: "debts_carried_forward",
        holds: "each disbursement brings in the debt that the one before left",
        query: include_str!("store/debts.sql"),
    },
    SqlCheck {
        name: "monthly_totals_agree",
        holds: "the totals behind reports and minimum fees equal the disbursements",
        query: include_str!("store/months.sql"),
    },
    SqlCheck {
        name: "runs_equal_disbursements",
        holds: "the totals that runs reported equal the disbursements and minimum fees",
        query: include_str!("store/runs.sql"),
    },
    SqlCheck {
        name: "idle_merchants_have_nothing_due",
        holds: "runs pass over no merchant on a day when something is due for it",
        query: include_str!("store/idle.sql"),
    },
    SqlCheck {
        name: "bank_files_agree",
        holds: "each bank file is as it was made, and each status follows from the payments",
        query: include_str!("store/bank.sql"),
    },
    SqlCheck {
        name: "bank_statements_agree",
        holds: "each statement is the sum of its entries, and each entry is accounted for once",
        query: include_str!("store/statements.sql"),
    },
    SqlCheck {
        name: "merchant_accounts_hold_what_is_owed",
        holds: "each step has its posting, and each merchant's account holds what is not yet sent",
        query: include_str!("store/postings.sql"),
    },
    SqlCheck {
        name: "bank_files_left_approved",
        holds: "no bank file that needs an approval was downloaded before it had one",
        query: include_str!("store/approvals.sql"),
    },
    SqlCheck {
        name: "closed_months_are_unchanged",
        holds: "each closed month still comes to the figures that its close froze and booked",
        query: include_str!("store/periods.sql"),
    },
    SqlCheck {
        name: "invoices_equal_charges",
        holds: "invoice numbers have no gap, and each invoice is what was booked in its month",
        query: include_str!("store/invoices.sql"),
    },
];

pub type Rows<'a, T> = BoxStream<'a, sqlx::Result<T>>;

pub async fn begin_snapshot(pool: &PgPool) -> Result<PgTransaction<'static>> {
    let begin = "begin isolation level repeatable read read only; set local work_mem = '64MB'";
    Ok(pool.begin_with(begin).await?)
}

pub fn faults<'a>(snapshot: &'a mut PgConnection, check: &SqlCheck) -> Rows<'a, String> {
    sqlx::query_scalar(check.query).persistent(false).fetch(snapshot)
}

/// The last day of the latest month whose close has ended.
pub async fn locked_through(pool: &PgPool) -> Result<Option<Date>> {
    let query = sqlx::query_scalar(
        "select (max(month) + interval '1 month - 1 day')::date from periods
         where closed_at is not null and reopened_at is null",
    );
    let day: Option<Sql<Date>> = query.fetch_one(pool).await?;
    Ok(day.map(Date::from))
}

/// A lot with the orders that name it. Either side may be missing.
#[derive(FromRow)]
pub struct Lot {
    pub label: String,
    /// Null, as is the count, where there is no such lot.
    pub plan_id: Option<i32>,
    pub order_count: Option<i32>,
    pub gross: i64,
    pub fees: i64,
    pub lines: Vec<u8>,
    pub ids: Vec<String>,
    pub amounts: Vec<i64>,
    pub order_fees: Vec<i64>,
    /// Whether an order has another merchant or day than the lot.
    pub mixed: bool,
}

pub fn lots(snapshot: &mut PgConnection) -> Rows<'_, Lot> {
    sqlx::query_as(include_str!("store/orders.sql")).persistent(false).fetch(snapshot)
}

#[derive(FromRow)]
pub struct Plan {
    pub id: i32,
    pub tier_starts: Vec<i64>,
    pub tier_rates: Vec<Decimal>,
    pub tier_fixed: Vec<i64>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    pub rounds_up: bool,
    pub per_order: bool,
}

pub async fn plans(snapshot: &mut PgConnection) -> Result<Vec<Plan>> {
    Ok(sqlx::query_as(
        "select id, tier_starts, tier_rates, tier_fixed, minimum, maximum,
                rounding = 'up' rounds_up, basis = 'order' per_order
         from plans",
    )
    .fetch_all(snapshot)
    .await?)
}

#[derive(FromRow)]
pub struct PayoutCommission {
    pub disbursement: String,
    pub plan_id: i32,
    pub gross: i64,
    pub fee: i64,
}

pub fn payout_commissions(snapshot: &mut PgConnection) -> Rows<'_, PayoutCommission> {
    sqlx::query_as("select disbursement, plan_id, gross, fee from payout_commissions")
        .fetch(snapshot)
}

//! The months in which a merchant's commission fell short of its minimum.

mod store;

use jiff::civil::Date;
use platform::{Result, page::Page};
use proto::disbursement as wire;
use rules::calendar;
use sqlx::PgPool;

use self::store::MonthlyFee;

pub async fn list(
    pool: &PgPool,
    merchant_id: Option<i32>,
    page: Page<(Date, i32)>,
) -> Result<wire::MonthlyFeeList> {
    let mut rows = store::page(pool, merchant_id, &page).await?;
    let next_cursor = page.finish(&mut rows, |row| (*row.month, row.merchant_id));
    Ok(wire::MonthlyFeeList { data: rows.into_iter().map(to_wire).collect(), next_cursor })
}

fn to_wire(row: MonthlyFee) -> wire::MonthlyFee {
    wire::MonthlyFee {
        merchant_reference: row.merchant_reference,
        month: calendar::month_name(*row.month),
        currency: row.currency.to_string(),
        commission: row.currency.format(row.commission),
        minimum: row.currency.format(row.minimum),
        amount: row.currency.format(row.fee),
        mode: row.mode,
        status: row.status,
    }
}

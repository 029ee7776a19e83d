//! Lists of disbursements, by date.

use jiff::civil::Date;
use platform::{Result, db::Sql, input::DateRange, page::Page};
use proto::disbursement as wire;
use sqlx::{PgPool, QueryBuilder};

use super::{Disbursement, Status, reference};
use crate::{calendar, merchant::Merchant};

pub struct Filter {
    pub merchant: Option<Merchant>,
    pub dates: DateRange,
    pub status: Option<Status>,
    pub newest_first: bool,
}

pub async fn page(
    pool: &PgPool,
    filter: Filter,
    page: Page<(Date, i32)>,
) -> Result<wire::DisbursementList> {
    let Filter { merchant, dates: DateRange { from, to }, status, newest_first } = filter;
    let (beyond, order) = if newest_first { ("<", "desc") } else { (">", "asc") };
    let after = page.after.map(|(date, merchant_id)| (calendar::bounded(date), merchant_id));
    let mut query = QueryBuilder::new(
        "select d.*, (select reference from merchants where id = d.merchant_id) merchant_reference
         from disbursements d where true",
    );
    if let Some(status) = status {
        query.push(" and status = ").push_bind(status);
    }
    if let Some(Merchant { code, .. }) = merchant {
        // One merchant's references are in order of date.
        query.push(" and reference between ").push_bind(reference(&code, from));
        query.push(" and ").push_bind(reference(&code, to));
        if let Some((date, _)) = after {
            query.push(format!(" and reference {beyond} ")).push_bind(reference(&code, date));
        }
        query.push(format!(" order by reference {order}"));
    } else {
        query.push(" and date between ").push_bind(Sql(from)).push(" and ").push_bind(Sql(to));
        if let Some((date, merchant_id)) = after {
            query.push(format!(" and (date, merchant_id) {beyond} (")).push_bind(Sql(date));
            query.push(", ").push_bind(merchant_id).push(")");
        }
        query.push(format!(" order by date {order}, merchant_id {order}"));
    }
    query.push(" limit ").push_bind(page.fetch());
    let mut rows: Vec<Disbursement> = query.build_query_as().fetch_all(pool).await?;
    let next_cursor = page.finish(&mut rows, |row| (row.date, row.merchant_id));
    Ok(wire::DisbursementList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

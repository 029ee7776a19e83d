//! A disbursement's statement: its orders, its refunds, and then commission, minimum fees and debt.
//! The lines of all its pages add up to its amount.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::column, db::Sql, input::FIRST_DATE, page::Page};
use proto::disbursement::{self as wire, StatementLine};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::{
    Disbursement,
    orders::{self, PaidOrder},
};
use crate::{calendar, plan::store::Plans};

/// Where a line is in its statement.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Place {
    Order(orders::Place),
    Refund(Date, String),
    Closing(u32),
}

type Lines = Vec<(Place, StatementLine)>;

pub async fn page(
    pool: &PgPool,
    disbursement: Disbursement,
    page: Page<Place>,
) -> Result<wire::Statement> {
    let (mut lines, wanted) = (Lines::new(), page.limit + 1);
    let (order, refund, closing) = match page.after.clone() {
        None => (Some(None), Some(None), 0),
        Some(Place::Order(after)) => (Some(Some(after)), Some(None), 0),
        Some(Place::Refund(day, key)) => (None, Some(Some((day, key))), 0),
        Some(Place::Closing(after)) => (None, None, after as usize + 1),
    };
    if let Some(after) = order {
        let orders = orders::read(pool, &disbursement.reference, after, wanted).await?;
        lines.extend(orders.into_iter().map(|order| order_line(order, disbursement.currency)));
    }
    if let Some(after) = refund.filter(|_| lines.len() < wanted) {
        lines.extend(refund_lines(pool, &disbursement, after, wanted - lines.len()).await?);
    }
    if lines.len() < wanted {
        let all = (0..).map(Place::Closing).zip(closing_lines(pool, &disbursement).await?);
        lines.extend(all.skip(closing));
    }
    let next_cursor = page.finish(&mut lines, |(place, _)| place.clone());
    let lines = lines.into_iter().map(|(_, line)| line).collect();
    Ok(wire::Statement { disbursement: Some(disbursement.into()), lines, next_cursor })
}

fn line(kind: &str, id: String, date: Date, description: String, amount: String) -> StatementLine {
    let (kind, date) = (kind.to_owned(), Some(date.to_string()));
    StatementLine { kind, id, date, description, amount, ..StatementLine::default() }
}

fn order_line(order: PaidOrder, currency: Currency) -> (Place, StatementLine) {
    let net = currency.format(order.amount - order.charge.map_or(0, |(_, fee)| fee));
    let place = order.place;
    let wire::PaidOrder { id, amount, fee, rate, .. } = order.show(currency);
    let line = line("order", id, place.0, "Order".to_owned(), net);
    (Place::Order(place), StatementLine { gross: Some(amount), rate, fee, ..line })
}

async fn refund_lines(
    pool: &PgPool,
    disbursement: &Disbursement,
    after: Option<(Date, String)>,
    count: usize,
) -> Result<Lines> {
    let (day, key) = after.unwrap_or((FIRST_DATE, String::new()));
    let refunds: Vec<(Sql<Date>, String, String, String, i64)> = sqlx::query_as(
        "select day, key, written_id,
                (select coalesce(written_id, key) from orders where key = r.order_key), amount
         from refunds r where disbursement = $1 and (day, key) > ($2, $3)
         order by day, key limit $4",
    )
    .bind(&disbursement.reference)
    .bind(Sql(calendar::bounded(day)))
    .bind(key)
    .bind(count as i64)
    .fetch_all(pool)
    .await?;
    let mut lines = Lines::new();
    for (Sql(day), key, id, order_id, amount) in refunds {
        let (text, amount) =
            (format!("Refund of order {order_id}"), disbursement.currency.format(-amount));
        lines.push((Place::Refund(day, key), line("refund", id, day, text, amount)));
    }
    Ok(lines)
}

async fn closing_lines(pool: &PgPool, disbursement: &Disbursement) -> Result<Vec<StatementLine>> {
    let &Disbursement { ref reference, currency, date, figures, .. } = disbursement;
    let mut lines = commission_lines(pool, disbursement).await?;
    let entries: Vec<(Sql<Date>, Sql<Date>, i64)> = sqlx::query_as(
        "select day, month, amount from fee_entries where disbursement = $1 order by day, month",
    )
    .bind(reference)
    .fetch_all(pool)
    .await?;
    for (Sql(day), Sql(month), amount) in entries {
        let month = calendar::month_name(month);
        let (kind, text) = match amount > 0 {
            true => ("minimum_fee", format!("Minimum monthly fee for {month}")),
            false => ("minimum_fee_credit", format!("Late orders lowered the fee for {month}")),
        };
        lines.push(line(kind, month, day, text, currency.format(-amount)));
    }
    let debts = [
        ("debt_in", "Debt brought forward", -figures.debt_in),
        ("debt_out", "Debt carried to the next disbursement", figures.debt_out),
    ];
    for (kind, text, amount) in debts.into_iter().filter(|&(.., amount)| amount != 0) {
        lines.push(line(kind, String::new(), date, text.to_owned(), currency.format(amount)));
    }
    Ok(lines)
}

async fn commission_lines(pool: &PgPool, of: &Disbursement) -> Result<Vec<StatementLine>> {
    let commissions: Vec<(i32, Sql<Date>, i64, i64)> = sqlx::query_as(
        "select plan_id, day, gross, fee from payout_commissions where disbursement = $1
         order by day",
    )
    .bind(&of.reference)
    .fetch_all(pool)
    .await?;
    let plans = Plans::load(pool, column(&commissions, |&(plan_id, ..)| plan_id)).await?;
    let one = |(plan_id, Sql(day), gross, fee): (i32, _, i64, i64)| {
        let text = "Commission on the orders together".to_owned();
        Ok(StatementLine {
            gross: Some(of.currency.format(gross)),
            rate: Some(plans.get(plan_id)?.rate(gross).to_string()),
            fee: Some(of.currency.format(fee)),
            ..line("commission", String::new(), day, text, of.currency.format(-fee))
        })
    };
    commissions.into_iter().map(one).collect()
}

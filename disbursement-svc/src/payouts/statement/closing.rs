//! The lines that close a statement, in the order in which a payout works them out.

use jiff::civil::Date;
use platform::{Result, copy::column, db::Sql};
use proto::disbursement::StatementLine;
use rules::{
    calendar,
    item::{Item, Kind},
    matching::names::merchant_code,
    pricing::Commission,
};
use sqlx::PgPool;

use super::{
    lines::{explain, plain},
    store,
};
use crate::{
    payouts::disbursements::{self, Disbursement},
    plans::Plans,
};

pub async fn lines(pool: &PgPool, of: &Disbursement) -> Result<Vec<StatementLine>> {
    let &Disbursement { date, currency, figures, .. } = of;
    let terms = store::terms(pool, &of.reference).await?;
    let unless_zero =
        |kind: Kind, amount: i64| (amount != 0).then(|| plain(kind, date, amount, currency));

    let mut lines = commissions(pool, of).await?;
    lines.extend(minimum_fees(pool, of).await?);
    lines.extend(unless_zero(Kind::Vat, -figures.vat).map(|line| StatementLine {
        gross: Some(currency.format(figures.charges)),
        rate: Some(terms.vat_rate.to_string()),
        ..line
    }));
    lines.extend(released_reserves(pool, of).await?);
    lines.extend(unless_zero(Kind::DebtIn, -figures.debt_in));
    let due_on = calendar::add_days(date, terms.reserve_days.unwrap_or(0));
    lines.extend(unless_zero(Kind::ReserveHeld, -figures.reserve_held).map(|line| StatementLine {
        description: format!("{} until {due_on}", line.description),
        gross: Some(currency.format(figures.gross)),
        rate: Some(terms.reserve_rate.to_string()),
        ..line
    }));
    lines.extend(unless_zero(Kind::DebtOut, figures.debt_out));
    Ok(lines)
}

/// One for each plan that charges on the whole payout.
async fn commissions(pool: &PgPool, of: &Disbursement) -> Result<Vec<StatementLine>> {
    let charged = store::commissions(pool, &of.reference).await?;
    let plans = Plans::load(pool, column(&charged, |one| one.plan_id)).await?;
    let mut lines = Vec::new();
    for store::PayoutCommission { plan_id, day, gross, fee } in charged {
        let commission = Commission { fee, ..plans.get(plan_id)?.prices.commission(gross) };
        let mut line = plain(Kind::Commission, *day, -fee, of.currency);
        explain(&mut line, gross, commission, of.currency);
        lines.push(line);
    }
    Ok(lines)
}

async fn minimum_fees(pool: &PgPool, of: &Disbursement) -> Result<Vec<StatementLine>> {
    let mut lines = Vec::new();
    for store::FeeEntry { month, day, amount } in store::fee_entries(pool, &of.reference).await? {
        let item = Item::minimum_fee(*month, *day, amount);
        let month = calendar::month_name(*month);
        lines.push(StatementLine {
            description: format!("{} for {month}", item.kind.title()),
            id: month,
            ..plain(item.kind, item.date, item.amount, of.currency)
        });
    }
    Ok(lines)
}

async fn released_reserves(pool: &PgPool, of: &Disbursement) -> Result<Vec<StatementLine>> {
    if of.figures.reserve_released == 0 {
        return Ok(Vec::new());
    }
    let line = |(Sql(held_on), amount): (Sql<Date>, i64)| StatementLine {
        id: disbursements::reference(merchant_code(&of.reference), held_on),
        description: format!("{}, held on {held_on}", Kind::ReserveReleased.title()),
        ..plain(Kind::ReserveReleased, of.date, amount, of.currency)
    };
    Ok(store::released_reserves(pool, of).await?.into_iter().map(line).collect())
}

//! The SQL that stores payouts, and marks what they paid.

use platform::{
    Result,
    copy::{Rows, column},
    db::Sql,
};
use rules::{item::Source, payment_state::Status};
use sqlx::PgConnection;

use super::{FeeEntry, MonthChange, Named, PaidLot, PayoutCommission, Reserve, Settled};
use crate::{database::numeric_bytes, journal::lock::ClosedThrough};

pub async fn insert_disbursements(transaction: &mut PgConnection, all: &[Named<'_>]) -> Result<()> {
    let mut rows = Rows::new(
        "copy disbursements (reference, merchant_id, date, currency, status, order_count, gross,
             fees, refunds, minimum_fees, adjustments, vat, reserve_held, reserve_released, debt_in,
             debt_out, amount, charges, delay_days, reserve_rate, reserve_days, vat_rate,
             vat_category) from stdin binary",
    );
    for Named { reference, merchant, payout } in all {
        let figures = payout.figures;
        let contract = merchant.terms.contract;
        rows.row()
            .add(reference.as_str())
            .add(merchant.id)
            .add(payout.date)
            .add(merchant.terms.currency.code())
            .add(<&str>::from(Status::of_new(figures.amount)))
            .add(figures.order_count)
            .add(figures.gross)
            .add(figures.fees)
            .add(figures.refunds)
            .add(figures.minimum_fees)
            .add(figures.adjustments)
            .add(figures.vat)
            .add(figures.reserve_held)
            .add(figures.reserve_released)
            .add(figures.debt_in)
            .add(figures.debt_out)
            .add(figures.amount)
            .add(figures.charges)
            .add(contract.schedule.delay_days)
            .add(numeric_bytes(contract.reserve.rate)?.as_slice())
            .add(contract.reserve.days)
            .add(numeric_bytes(contract.vat.rate)?.as_slice())
            .add(<&str>::from(contract.vat.category));
    }
    rows.insert(transaction).await
}

pub async fn insert_commissions(
    transaction: &mut PgConnection,
    commissions: &[PayoutCommission<'_>],
) -> Result<()> {
    let mut rows = Rows::new(
        "copy payout_commissions (disbursement, plan_id, day, gross, fee) from stdin binary",
    );
    for &PayoutCommission { disbursement, plan_id, day, gross, fee } in commissions {
        rows.row().add(disbursement).add(plan_id).add(day).add(gross).add(fee);
    }
    rows.insert(transaction).await
}

/// The key of `paid_lots` refuses a lot that is paid already.
pub async fn pay_lots(transaction: &mut PgConnection, lots: &[PaidLot<'_>]) -> Result<()> {
    if lots.is_empty() {
        return Ok(());
    }
    let mut paid = Rows::new("copy paid_lots (lot_id, day, disbursement) from stdin binary");
    for lot in lots {
        paid.row().add(lot.id).add(lot.day).add(lot.disbursement);
    }
    paid.insert(transaction).await?;

    let mut merchant_ids = column(lots, |lot| lot.merchant_id);
    merchant_ids.dedup();
    // `+ 0` makes this one pass over the merchants' entries, and not a search for each pair.
    sqlx::query("delete from unpaid_lots where merchant_id = any($1) and lot_id + 0 = any($2)")
        .bind(merchant_ids)
        .bind(column(lots, |lot| lot.id))
        .execute(transaction)
        .await?;
    Ok(())
}

pub async fn pay_refunds(transaction: &mut PgConnection, paid: &[(&str, &str)]) -> Result<()> {
    if paid.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "update refunds r set disbursement = paid.reference
         from unnest($1, $2) paid (key, reference) where r.key = paid.key and r.key = any($1)",
    )
    .bind(column(paid, |&(key, _)| key))
    .bind(column(paid, |&(_, reference)| reference))
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn pay_adjustments(transaction: &mut PgConnection, paid: &[(i64, &str)]) -> Result<()> {
    if paid.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "update adjustments a set disbursement = paid.reference
         from unnest($1, $2) paid (id, reference) where a.id = paid.id and a.id = any($1)",
    )
    .bind(column(paid, |&(id, _)| id))
    .bind(column(paid, |&(_, reference)| reference))
    .execute(transaction)
    .await?;
    Ok(())
}

/// Adds the new ones. One that an earlier run left waiting gets its disbursement.
pub async fn save_minimum_fees(transaction: &mut PgConnection, all: &[FeeEntry<'_>]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into fee_entries (merchant_id, month, day, amount, disbursement)
         select merchant_id, month, day, amount, disbursement
         from unnest($1, $2, $3, $4, $5) new (merchant_id, month, day, amount, disbursement)
         on conflict (merchant_id, month, day) do update set disbursement = excluded.disbursement
         where excluded.disbursement is not null",
    )
    .bind(column(all, |entry| entry.merchant_id))
    .bind(column(all, |entry| Sql(entry.month)))
    .bind(column(all, |entry| Sql(entry.day)))
    .bind(column(all, |entry| entry.amount))
    .bind(column(all, |entry| entry.disbursement))
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn insert_recorded_fees(
    transaction: &mut PgConnection,
    all: &[Settled],
    closed: ClosedThrough,
) -> Result<()> {
    let mut rows = Rows::new(
        "copy recorded_fees (merchant_id, month, day, booked_on, amount, vat_rate, vat_category)
         from stdin binary",
    );
    for Settled { merchant, settlement, .. } in all {
        let vat = merchant.terms.contract.vat;
        for fee in &settlement.recorded_fees {
            let Source::Month(month) = fee.source else { continue };
            rows.row()
                .add(merchant.id)
                .add(month)
                .add(fee.date)
                .add(closed.book_on(fee.date))
                .add(-fee.amount)
                .add(numeric_bytes(vat.rate)?.as_slice())
                .add(<&str>::from(vat.category));
        }
    }
    rows.insert(transaction).await
}

/// Adds the new ones. One that an earlier run held gets the disbursement that gave it back.
pub async fn save_reserves(transaction: &mut PgConnection, all: &[Reserve<'_>]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into reserves (merchant_id, held_on, amount, due_on, disbursement)
         select merchant_id, held_on, amount, due_on, disbursement
         from unnest($1, $2, $3, $4, $5) new (merchant_id, held_on, amount, due_on, disbursement)
         on conflict (merchant_id, held_on) do update set disbursement = excluded.disbursement",
    )
    .bind(column(all, |reserve| reserve.merchant_id))
    .bind(column(all, |reserve| Sql(reserve.held_on)))
    .bind(column(all, |reserve| reserve.amount))
    .bind(column(all, |reserve| Sql(reserve.due_on)))
    .bind(column(all, |reserve| reserve.released_by))
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn save_months(transaction: &mut PgConnection, all: &[MonthChange]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into merchant_months as m (merchant_id, month, disbursements, amount_disbursed,
                                           order_fees, commission, minimum, mode)
         select merchant_id, month, disbursements, amount_disbursed, order_fees, commission, minimum,
                mode
         from unnest($1, $2, $3, $4, $5, $6, $7, $8) new (merchant_id, month, disbursements,
              amount_disbursed, order_fees, commission, minimum, mode)
         on conflict (merchant_id, month) do update
         set disbursements = m.disbursements + excluded.disbursements,
             amount_disbursed = m.amount_disbursed + excluded.amount_disbursed,
             order_fees = m.order_fees + excluded.order_fees, commission = excluded.commission,
             minimum = excluded.minimum, mode = excluded.mode",
    )
    .bind(column(all, |change| change.merchant_id))
    .bind(column(all, |change| Sql(change.first_day)))
    .bind(column(all, |change| change.disbursements))
    .bind(column(all, |change| change.amount_disbursed))
    .bind(column(all, |change| change.order_fees))
    .bind(column(all, |change| change.month.commission))
    .bind(column(all, |change| change.month.assessed.map(|terms| terms.minimum)))
    .bind(column(all, |change| change.month.assessed.map(|terms| <&str>::from(terms.mode))))
    .execute(transaction)
    .await?;
    Ok(())
}

//! Stores settlements, with as many statements for a year of payouts as for one.

use platform::{
    Result,
    copy::{Rows, column},
    db::Sql,
};
use sqlx::PgConnection;

use super::settle::{Payout, Settlement};
use crate::{
    disbursement::{self, Status},
    outbox,
};

/// A payout and the reference that it is stored under.
struct Named<'a> {
    reference: String,
    payout: &'a Payout,
    settlement: &'a Settlement,
}

/// The caller holds the merchants' locks, and held them while it loaded their accounts.
pub async fn settlements(transaction: &mut PgConnection, all: &[Settlement]) -> Result<()> {
    let mut payouts = Vec::new();
    for settlement in all {
        let code = &settlement.account.merchant.code;
        payouts.extend(settlement.payouts.iter().map(|payout| Named {
            reference: disbursement::reference(code, payout.date),
            payout,
            settlement,
        }));
    }
    if !payouts.is_empty() {
        disbursements(transaction, &payouts).await?;
        claim_lots(transaction, &payouts).await?;
        claim_refunds(transaction, &payouts).await?;
    }
    fee_entries(transaction, all).await?;
    months(transaction, all).await?;
    positions(transaction, all).await
}

async fn disbursements(transaction: &mut PgConnection, payouts: &[Named<'_>]) -> Result<()> {
    let mut rows = Rows::new(
        "copy disbursements (reference, merchant_id, date, currency, order_count, gross, fees,
             refunds, minimum_fees, debt_in, debt_out, amount, status) from stdin binary",
    );
    let mut commissions = Rows::new(
        "copy payout_commissions (disbursement, plan_id, day, gross, fee) from stdin binary",
    );
    let mut postings = Vec::with_capacity(payouts.len());
    for Named { reference, payout, settlement } in payouts {
        let (merchant, figures) = (&settlement.account.merchant, payout.figures);
        let (reference, currency) = (reference.as_str(), merchant.terms.currency);
        let status = if figures.amount == 0 { Status::Paid } else { Status::Pending };
        rows.row().add(reference).add(merchant.id).add(payout.date).add(currency.code());
        rows.add(figures.order_count).add(figures.gross).add(figures.fees).add(figures.refunds);
        rows.add(figures.minimum_fees).add(figures.debt_in).add(figures.debt_out);
        rows.add(figures.amount).add(status.as_str());
        for charge in &payout.commissions {
            commissions.row().add(reference).add(charge.plan_id).add(charge.day);
            commissions.add(charge.gross).add(charge.fee);
        }
        postings.push(figures.posting(reference, merchant.id, currency));
    }
    rows.insert(transaction).await?;
    commissions.insert(transaction).await?;
    outbox::enqueue(transaction, postings).await
}

async fn claim_lots(transaction: &mut PgConnection, payouts: &[Named<'_>]) -> Result<()> {
    let mut paid = Rows::new("copy paid_lots (lot_id, day, disbursement) from stdin binary");
    let (mut merchant_ids, mut lot_ids) = (Vec::new(), Vec::new());
    for Named { reference, payout, settlement } in payouts {
        for lot in &settlement.account.lots[payout.lots.clone()] {
            paid.row().add(lot.id).add(lot.day).add(reference.as_str());
            lot_ids.push(lot.id);
            merchant_ids.push(settlement.account.merchant.id);
        }
    }
    merchant_ids.dedup();
    paid.insert(transaction).await?;
    // `+ 0` makes this one pass over the merchants' entries, and not a search for each pair.
    sqlx::query("delete from unpaid_lots where merchant_id = any($1) and lot_id + 0 = any($2)")
        .bind(merchant_ids)
        .bind(lot_ids)
        .execute(transaction)
        .await?;
    Ok(())
}

async fn claim_refunds(transaction: &mut PgConnection, payouts: &[Named<'_>]) -> Result<()> {
    let (mut keys, mut references) = (Vec::new(), Vec::new());
    for Named { reference, payout, settlement } in payouts {
        for refund in &settlement.account.refunds[payout.refunds.clone()] {
            keys.push(refund.key.as_str());
            references.push(reference.as_str());
        }
    }
    if keys.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "update refunds r set disbursement = paid.reference
         from unnest($1, $2) paid (key, reference) where r.key = paid.key and r.key = any($1)",
    )
    .bind(keys)
    .bind(references)
    .execute(transaction)
    .await?;
    Ok(())
}

async fn fee_entries(transaction: &mut PgConnection, all: &[Settlement]) -> Result<()> {
    let mut rows = Rows::new(
        "copy fee_entries (merchant_id, month, day, amount, disbursement) from stdin binary",
    );
    let mut firsts = Vec::new();
    for Settlement { account, payouts, fee_entries, .. } in all {
        let reference = |index: usize| {
            payouts.get(index).map(|p| disbursement::reference(&account.merchant.code, p.date))
        };
        firsts.extend(reference(0).map(|first| (account.merchant.id, first)));
        for (&(day, month), &amount) in fee_entries {
            let taken_by = reference(payouts.partition_point(|payout| payout.date < day));
            rows.row().add(account.merchant.id).add(month).add(day).add(amount);
            rows.add(taken_by.as_deref());
        }
    }
    // Those that earlier runs left waiting go into the merchant's first payout.
    sqlx::query(
        "update fee_entries e set disbursement = first.reference
         from unnest($1, $2) first (merchant_id, reference)
         where e.disbursement is null and e.merchant_id = first.merchant_id",
    )
    .bind(column(&firsts, |&(merchant_id, _)| merchant_id))
    .bind(column(&firsts, |(_, reference)| reference.as_str()))
    .execute(&mut *transaction)
    .await?;
    rows.insert(transaction).await
}

async fn months(transaction: &mut PgConnection, all: &[Settlement]) -> Result<()> {
    let mut rows = Vec::new();
    for Settlement { account, changed_months, .. } in all {
        rows.extend(changed_months.iter().map(|(&day, month)| (account.merchant.id, day, month)));
    }
    sqlx::query(
        "insert into merchant_months (merchant_id, month, disbursements, amount_disbursed,
                                      order_fees, commission, minimum, mode)
         select * from unnest($1, $2, $3, $4, $5, $6, $7, $8)
         on conflict (merchant_id, month) do update
         set disbursements = excluded.disbursements, amount_disbursed = excluded.amount_disbursed,
             order_fees = excluded.order_fees, commission = excluded.commission,
             minimum = excluded.minimum, mode = excluded.mode",
    )
    .bind(column(&rows, |&(merchant_id, ..)| merchant_id))
    .bind(column(&rows, |&(_, first_day, _)| Sql(first_day)))
    .bind(column(&rows, |(.., month)| month.disbursements))
    .bind(column(&rows, |(.., month)| month.amount_disbursed))
    .bind(column(&rows, |(.., month)| month.order_fees))
    .bind(column(&rows, |(.., month)| month.commission))
    .bind(column(&rows, |(.., month)| month.minimum))
    .bind(column(&rows, |(.., month)| month.mode.map(|mode| mode.as_str())))
    .execute(transaction)
    .await?;
    Ok(())
}

async fn positions(transaction: &mut PgConnection, all: &[Settlement]) -> Result<()> {
    let merchants = column(all, |settlement| &settlement.account.merchant);
    sqlx::query(
        "update merchants m
         set run_through = p.run_through, assessed_through = p.assessed_through, debt = p.debt
         from unnest($1, $2, $3, $4) p (id, run_through, assessed_through, debt)
         where m.id = p.id and m.id = any($1)",
    )
    .bind(column(&merchants, |merchant| merchant.id))
    .bind(column(&merchants, |merchant| merchant.position.run_through))
    .bind(column(&merchants, |merchant| merchant.position.assessed_through))
    .bind(column(&merchants, |merchant| merchant.position.debt))
    .execute(transaction)
    .await?;
    Ok(())
}

//! The SQL that stores entries.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use platform::{Result, copy::column, db::Sql};
use rules::matching::repeats::{Booking, OurNames};
use sqlx::{PgConnection, Row as _, postgres::PgRow};
use uuid::Uuid;

use super::{Row, Source};
use crate::database::Columns;

/// The account's stored bookings that have the day and amount of one of these, oldest first.
pub(super) async fn alike(
    db: &mut PgConnection,
    source: &Source<'_>,
    incoming: &[Booking],
) -> Result<(Vec<Uuid>, Vec<Booking>)> {
    let wanted: BTreeSet<_> = incoming.iter().map(|one| (Sql(one.booked_on), one.amount)).collect();
    let (days, amounts): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
    let read = |row: PgRow| {
        let booking = Booking {
            booked_on: row.date("booked_on")?,
            amount: row.try_get("amount")?,
            format: row.try_get("format")?,
            fingerprint: row.try_get("fingerprint")?,
            bank_reference: row.try_get("bank_reference")?,
            ours: OurNames {
                payment: row.try_get("our_payment")?,
                payout: row.try_get("our_payout")?,
                file: row.try_get("our_file")?,
            },
        };
        Ok((row.try_get::<Uuid, _>("id")?, booking))
    };
    Ok(sqlx::query(
        "select id, booked_on, amount, format, fingerprint, bank_reference, our_payment, our_payout,
                our_file
         from bank_entries
         where account = $1 and currency = $2
           and (booked_on, amount) in (select unnest($3), unnest($4))
         order by sequence",
    )
    .bind(source.account)
    .bind(source.currency)
    .bind(days)
    .bind(amounts)
    .try_map(read)
    .fetch(db)
    .try_collect()
    .await?)
}

pub(super) async fn insert(
    db: &mut PgConnection,
    source: &Source<'_>,
    rows: &[Row<'_>],
) -> Result<()> {
    sqlx::query(
        "insert into bank_entries (account, currency, status, open_amount, id, booked_on, amount,
             format, fingerprint, bank_reference, our_payment, our_payout, our_file, counterparty,
             text, details, name_count)
         select $1, $2, case when not $3 then 'held' when amount = 0 then 'matched'
                             else 'unmatched' end,
                amount, id, booked_on, amount, format, fingerprint, bank_reference, our_payment,
                our_payout, our_file, counterparty, text, details, name_count
         from unnest($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) new (id, booked_on,
              amount, format, fingerprint, bank_reference, our_payment, our_payout, our_file,
              counterparty, text, details, name_count)",
    )
    .bind(source.account)
    .bind(source.currency)
    .bind(source.is_trusted)
    .bind(column(rows, |row| row.id))
    .bind(column(rows, |row| Sql(row.booking.booked_on)))
    .bind(column(rows, |row| row.booking.amount))
    .bind(column(rows, |row| row.booking.format.as_str()))
    .bind(column(rows, |row| row.booking.fingerprint.as_str()))
    .bind(column(rows, |row| row.booking.bank_reference.as_str()))
    .bind(column(rows, |row| row.booking.ours.payment.as_str()))
    .bind(column(rows, |row| row.booking.ours.payout.as_str()))
    .bind(column(rows, |row| row.booking.ours.file.as_str()))
    .bind(column(rows, |row| row.wording.counterparty.as_str()))
    .bind(column(rows, |row| row.wording.text.as_str()))
    .bind(column(rows, |row| row.wording.details.as_str()))
    .bind(column(rows, |row| row.wording.name_count))
    .execute(db)
    .await?;
    Ok(())
}

pub(super) async fn link(
    db: &mut PgConnection,
    source: &Source<'_>,
    rows: &[Row<'_>],
) -> Result<()> {
    sqlx::query("insert into statement_entries (statement_id, entry_id) select $1, unnest($2)")
        .bind(source.statement_id)
        .bind(column(rows, |row| row.id))
        .execute(db)
        .await?;
    Ok(())
}

/// A notice may list the payments of a debit that the statement gives as one line.
pub(super) async fn take_fuller_details(db: &mut PgConnection, rows: &[Row<'_>]) -> Result<()> {
    sqlx::query(
        "update bank_entries e set details = new.details, name_count = new.name_count
         from unnest($1, $2, $3) new (id, details, name_count)
         where e.id = new.id and e.id = any($1)
           and (e.status = 'held' or e.status = 'unmatched' and e.name_count < new.name_count)",
    )
    .bind(column(rows, |row| row.id))
    .bind(column(rows, |row| row.wording.details.as_str()))
    .bind(column(rows, |row| row.wording.name_count))
    .execute(db)
    .await?;
    Ok(())
}

//! Writes what the writer has decided.

use platform::{Result, copy::column, db::Sql};
use sqlx::PgConnection;

use super::records;
use crate::{
    ledger::{Instruction, Kind, balance::Balance, rules::Books},
    pending::Status,
};

/// Postgres's `serialization_failure` and `unique_violation`, as `write_group` raises them.
const OUT_OF_DATE: [&str; 2] = ["40001", "23505"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Written {
    All,
    /// An account was not as the books had it, or a request id was used already.
    Nothing,
}

/// Writes balances, entries and transactions, which is all that plain transfers need. It is one
/// statement, so outside a transaction it is also its own commit.
pub async fn write_group(connection: &mut PgConnection, books: &Books<'_>) -> Result<Written> {
    if books.transactions.is_empty() {
        return Ok(Written::All);
    }
    let mut balances: Vec<&Balance> = books.balances.iter().filter(|b| b.has_changed()).collect();
    // The order in which every writer locks accounts.
    balances.sort_by_key(|balance| balance.number);
    let (entries, transactions) = (&books.entries, &books.transactions);
    let movements = column(transactions, |(instruction, _)| &instruction.movement);
    let records = records::of_transactions(books);
    let messages = column(transactions, |(instruction, at)| books.closed.message(instruction, *at));
    let outcome = sqlx::query(
        "select write_group($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
             $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32),
         record_change('transactions', 1, 'added', $33, $34)",
    )
    .bind(column(&balances, |balance| balance.number))
    .bind(column(&balances, |balance| balance.stored.balance))
    .bind(column(&balances, |balance| balance.stored.held))
    .bind(column(&balances, |balance| balance.stored.last_entry_at.map(Sql)))
    .bind(column(&balances, |balance| balance.funds.balance))
    .bind(column(&balances, |balance| balance.funds.held))
    .bind(column(&balances, |balance| balance.funds.last_entry_at.map(Sql)))
    .bind(column(entries, |entry| entry.account))
    .bind(column(entries, |entry| Sql(entry.at)))
    .bind(column(entries, |entry| entry.change))
    .bind(column(entries, |entry| entry.balance_after))
    .bind(column(entries, |entry| entry.transaction_id))
    .bind(column(entries, |entry| entry.of_posting))
    .bind(column(transactions, |(instruction, _)| instruction.id))
    .bind(column(transactions, |(instruction, _)| instruction.fingerprint))
    .bind(column(transactions, |(_, at)| Sql(*at)))
    .bind(column(transactions, |(instruction, at)| Sql(books.closed.date(instruction, *at))))
    .bind(column(&movements, |movement| movement.kind.as_str()))
    .bind(column(transactions, |(instruction, _)| instruction.posting_kind()))
    .bind(column(&movements, |movement| movement.request_id.as_str()))
    .bind(column(&movements, |movement| movement.sender.as_str()))
    .bind(column(&movements, |movement| movement.recipient.as_str()))
    .bind(column(&movements, |movement| movement.amount))
    .bind(column(&movements, |movement| movement.currency.code()))
    .bind(column(&messages, |message| &**message))
    .bind(column(&movements, |movement| movement.actor.as_str()))
    .bind(column(&movements, |movement| movement.settles))
    .bind(column(&movements, |movement| movement.expires_in))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.rate)))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.amount)))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.currency.code())))
    .bind(column(&movements, |movement| movement.exchange.map(|to| to.spread)))
    .bind(&records.hashes)
    .bind(&records.names)
    // Not `fetch_one`: the row arrives before the commit is done, and this reads on to the end.
    .execute(connection)
    .await;
    match outcome {
        Ok(_) => Ok(Written::All),
        Err(error) if is_out_of_date(&error) => Ok(Written::Nothing),
        Err(error) => Err(error.into()),
    }
}

fn is_out_of_date(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| OUT_OF_DATE.contains(&code.as_ref()))
}

/// Writes what `write_group` leaves, in the same transaction. A part with no rows costs nothing.
pub async fn write_rest(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    write_unfunded(connection, books).await?;
    write_internal_legs(connection, books).await?;
    tally_postings(connection, books).await?;
    open_pending_transfers(connection, books).await?;
    end_pending_transfers(connection, books).await
}

async fn write_unfunded(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    if books.unfunded.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into unfunded_requests (id, fingerprint)
         select unnest($1::uuid[]), unnest($2::uuid[])",
    )
    .bind(column(&books.unfunded, |instruction| instruction.id))
    .bind(column(&books.unfunded, |instruction| instruction.fingerprint))
    .execute(connection)
    .await?;
    Ok(())
}

async fn write_internal_legs(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    let legs = &books.internal_legs;
    if legs.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into internal_legs (transaction_id, account, category, change, effective_date)
         select unnest($1::uuid[]), unnest($2::int8[]), unnest($3::text[]), unnest($4::int8[]),
             unnest($5::date[])",
    )
    .bind(column(legs, |leg| leg.transaction_id))
    .bind(column(legs, |leg| leg.account))
    .bind(column(legs, |leg| leg.category))
    .bind(column(legs, |leg| leg.change))
    .bind(column(legs, |leg| Sql(leg.effective_date)))
    .execute(connection)
    .await?;
    Ok(())
}

async fn tally_postings(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    let summaries: Vec<String> =
        books.transactions.iter().filter_map(|(booked, _)| posting_summary(booked)).collect();
    if summaries.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "update posting_tally
         set count = count + cardinality($1::text[]),
             marks = marks # (select bit_xor(posting_mark(summary)) from unnest($1::text[]) summary)
         where only_row",
    )
    .bind(summaries)
    .execute(connection)
    .await?;
    Ok(())
}

/// As `posting_mark` takes it. None for any other kind of transaction.
fn posting_summary(instruction: &Instruction) -> Option<String> {
    let movement = &instruction.movement;
    let posting = instruction.posting.as_ref().filter(|_| movement.kind == Kind::Posting)?;
    let mut changes: Vec<i64> = posting.changes().map(|(_, change)| change).collect();
    changes.sort_unstable();
    let mut words = vec![movement.request_id.clone(), movement.currency.to_string()];
    words.extend(changes.iter().map(i64::to_string));
    Some(words.join(" "))
}

async fn open_pending_transfers(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    let opened: Vec<_> = (books.transactions.iter())
        .filter(|(instruction, _)| instruction.movement.kind == Kind::Pending)
        .collect();
    if opened.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into pending_transfers (id, created_at, expires_at, sender_id, recipient_id)
         select unnest($1::uuid[]), unnest($2::timestamptz[]), unnest($3::timestamptz[]),
             unnest($4::text[]), unnest($5::text[])",
    )
    .bind(column(&opened, |(pending, _)| pending.id))
    .bind(column(&opened, |(_, at)| Sql(*at)))
    .bind(column(&opened, |(pending, at)| pending.movement.expires_at(*at).map(Sql)))
    .bind(column(&opened, |(pending, _)| pending.movement.sender.as_str()))
    .bind(column(&opened, |(pending, _)| pending.movement.recipient.as_str()))
    .execute(connection)
    .await?;
    Ok(())
}

async fn end_pending_transfers(connection: &mut PgConnection, books: &Books<'_>) -> Result<()> {
    let ended: Vec<_> = (books.transactions.iter())
        .filter_map(|(end, _)| end.movement.settles.zip(Status::after(end.movement.kind)))
        .collect();
    if ended.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "update pending_transfers p set status = ended.status
         from (select unnest($1::uuid[]), unnest($2::text[])) as ended (id, status)
         where p.id = ended.id",
    )
    .bind(column(&ended, |(id, _)| *id))
    .bind(column(&ended, |(_, status)| status.as_str()))
    .execute(connection)
    .await?;
    Ok(())
}

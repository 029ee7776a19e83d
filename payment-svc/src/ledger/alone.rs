//! Books one instruction outside the writer's groups, in a transaction that the caller ends. It
//! takes the writer's own locks, so to the writer it is only another replica.

use std::collections::BTreeSet;

use jiff::civil::Date;
use platform::{Error, Result, error::Refusal};
use sqlx::{PgPool, PgTransaction};

use super::{
    Instruction, Receipt, Transaction, now,
    rules::Booked,
    store::{self, Written},
};
use crate::account;

pub struct Uncommitted {
    pub transaction: PgTransaction<'static>,
    pub receipt: Receipt,
    /// The day that it counts for in the books. None for a repeat.
    pub effective_date: Option<Date>,
}

/// For a journal entry, all of whose accounts are internal.
pub async fn book(pool: &PgPool, instruction: &Instruction) -> Result<Uncommitted> {
    let legs = instruction.legs();
    let accounts: BTreeSet<_> = legs.iter().map(|leg| (leg.account, leg.currency)).collect();
    let ids: Vec<&str> = accounts.iter().map(|(id, _)| id.as_str()).collect();

    let mut transaction = pool.begin().await?;
    account::store::open_internal(&mut transaction, &accounts).await?;
    let mut books = store::lock_and_load(&mut transaction, &[instruction], &ids).await?;
    let Booked { at, replayed } = books.try_to_book(instruction, now()).map_err(Refusal::from)?;
    if store::write_group(&mut transaction, &books).await? == Written::Nothing {
        return Err(Error::internal("rows changed under the ledger's locks"));
    }
    store::write_rest(&mut transaction, &books).await?;

    let movement = instruction.movement.clone();
    let booked = Transaction { id: instruction.id, movement, created_at: at };
    Ok(Uncommitted {
        transaction,
        receipt: Receipt { transaction: booked, replayed },
        effective_date: books.internal_legs.first().map(|leg| leg.effective_date),
    })
}

//! Takes one group to the database: load, decide, write.
//!
//! Any group can be booked under locks, in four round trips or more. Most groups are plain transfers
//! that all succeed, and those are first tried in one: decided on remembered balances, and written
//! only if the database still agrees. No refusal ever rests on memory.

use std::{collections::BTreeSet, time::Duration};

use platform::{Error, Result, error::Refusal};
use sqlx::{Executor, PgConnection, PgPool};

use super::{
    Instruction, Kind, Leg,
    memory::Memory,
    now,
    rules::{Books, Decision, Job},
    store::{self, Written},
};
use crate::{account, rejection::Rejection};

/// After this long the connection is taken for hung, and replaced.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(10);
/// Where memory proved wrong, another replica is probably busy with the same accounts. So this many
/// groups go straight to the locks.
const LOCKED_GROUPS_AFTER_A_MISS: u32 = 100;

pub struct Committer {
    pool: PgPool,
    connection: Option<PgConnection>,
    memory: Memory,
    locked_groups_left: u32,
}

impl Committer {
    pub fn new(pool: PgPool) -> Self {
        Self { pool, connection: None, memory: Memory::default(), locked_groups_left: 0 }
    }

    /// One decision for each instruction, in order, once the commit is durable.
    pub async fn commit(&mut self, jobs: &[Job<'_>]) -> Result<Vec<Decision>, Refusal> {
        let attempts = async {
            // The kept connection may have died while idle. Request ids make a second try safe.
            let kept = self.connection.is_some();
            match self.attempt(jobs).await {
                Err(error) if kept => {
                    tracing::warn!(%error, "trying the commit again on a new connection");
                    self.attempt(jobs).await
                }
                decisions => decisions,
            }
        };
        let Ok(decisions) = tokio::time::timeout(COMMIT_TIMEOUT, attempts).await else {
            tracing::warn!("a commit took too long, so its connection is closed");
            return Err(Rejection::Unfinished.into());
        };
        decisions.map_err(Error::into_refusal)
    }

    /// The connection is kept only after a success. Closing it rolls back whatever was begun.
    async fn attempt(&mut self, jobs: &[Job<'_>]) -> Result<Vec<Decision>> {
        let mut connection = match self.connection.take() {
            Some(kept) => kept,
            None => store::connect(&self.pool).await?,
        };
        let group: Vec<&Instruction> = jobs.iter().flat_map(|job| job.instructions).collect();
        let decisions = match self.book_from_memory(&mut connection, &group).await? {
            Some(decisions) => decisions,
            None => self.book_under_locks(&mut connection, jobs, &group).await?,
        };
        self.connection = Some(connection);
        Ok(decisions)
    }

    /// None if it wrote nothing, and the group needs the locks.
    async fn book_from_memory(
        &mut self,
        connection: &mut PgConnection,
        group: &[&Instruction],
    ) -> Result<Option<Vec<Decision>>> {
        if self.locked_groups_left > 0 {
            self.locked_groups_left -= 1;
            return Ok(None);
        }
        if group.iter().any(|instruction| instruction.movement.kind != Kind::Transfer) {
            return Ok(None);
        }
        let parties =
            group.iter().flat_map(|each| [&each.movement.sender, &each.movement.recipient]);
        let (mut balances, missing) = self.memory.take(&distinct(parties));
        if !missing.is_empty() {
            balances.extend(store::load(connection, &missing).await?);
        }

        let mut books = Books::new(balances);
        let now = now();
        let decisions: Vec<_> = group.iter().map(|each| books.try_to_book(each, now)).collect();
        if decisions.iter().any(Result::is_err) {
            return Ok(None);
        }
        if store::write_group(connection, &books).await? == Written::Nothing {
            self.locked_groups_left = LOCKED_GROUPS_AFTER_A_MISS;
            self.memory = Memory::default();
            return Ok(None);
        }
        self.memory.keep(books.balances);
        Ok(Some(decisions))
    }

    async fn book_under_locks(
        &mut self,
        connection: &mut PgConnection,
        jobs: &[Job<'_>],
        group: &[&Instruction],
    ) -> Result<Vec<Decision>> {
        let mut books = begin(connection, group).await?;
        let now = now();
        let mut decisions = Vec::with_capacity(group.len());
        for job in jobs {
            decisions.extend(books.decide(*job, now));
        }
        if store::write_group(connection, &books).await? == Written::Nothing {
            return Err(Error::internal("rows changed under the ledger writer's locks"));
        }
        store::write_rest(connection, &books).await?;
        connection.execute("commit").await?;
        self.memory.keep(books.balances);
        Ok(decisions)
    }
}

/// Begins a transaction that has the group's locks, opening the internal accounts that it needs.
async fn begin<'a>(connection: &mut PgConnection, group: &[&Instruction]) -> Result<Books<'a>> {
    let legs: Vec<Leg> = group.iter().flat_map(|instruction| instruction.legs()).collect();
    let accounts = distinct(legs.iter().map(|leg| leg.account));
    loop {
        connection.execute("begin").await?;
        let books = store::lock_and_load(connection, group, &accounts).await?;
        let unopened: BTreeSet<_> = (legs.iter())
            .filter(|leg| leg.account.is_internal() && !books.has_account_for(leg))
            .map(|leg| (leg.account, leg.currency))
            .collect();
        if unopened.is_empty() {
            return Ok(books);
        }
        // Starting over, which happens once, keeps the locks in their order.
        connection.execute("rollback").await?;
        account::store::open_internal(connection, &unopened).await?;
    }
}

fn distinct<'a>(accounts: impl Iterator<Item = &'a account::AccountId>) -> Vec<&'a str> {
    let mut ids: Vec<&str> = accounts.map(account::AccountId::as_str).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

//! Tamper evidence for a service's database.
//!
//! 1. A service declares each of its tables, as a [`Table`]. When it starts, `install` gives each
//!    sealed table its triggers.
//! 2. The statement that writes rows also records their hashes: those that it added, and those
//!    that it removed. Only the service's own sessions do so, since only they hold its [`Key`].
//! 3. Every second, `sealer` links the recorded changes that have committed into a hash chain.
//! 4. `verify` checks the chain, and that each table holds exactly what was added and not removed.
//!
//! That last comparison needs no order, so writers never wait for each other or for the sealer.
//! Nor can an honest update hide an earlier edit: it records the removal of a row that was never
//! added, and the row that was added stays unaccounted for.

mod findings;
mod grpc;
mod install;
mod key;
mod part;
mod records;
mod repair;
mod sealer;
mod shared;
mod store;
mod table;
mod verify;

pub use findings::Findings;
pub use grpc::Chain;
pub(crate) use install::install;
pub(crate) use key::Key;
pub use records::{Field, Records};
pub(crate) use sealer::seal_forever;
pub use shared::SHARED;
pub use table::Table;
pub use verify::check_table;

/// What one service seals, and the key that marks its writes.
#[derive(Clone)]
pub(crate) struct Sealing {
    pub key: Key,
    pub own_tables: &'static [Table],
}

impl Sealing {
    fn tables(&self) -> Vec<&'static Table> {
        SHARED.iter().chain(self.own_tables).collect()
    }
}

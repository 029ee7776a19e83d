#![allow(clippy::unwrap_used)]

mod api;
mod approvals;
mod audit;
mod bank;
mod books;
mod commands;
mod console;
mod events;
mod files;
mod invoices;
mod payouts;
mod seals;
mod up;
mod upgrade;

use testkit::Stack;

pub const REMIT: &str = env!("CARGO_BIN_EXE_remit-under-test");

/// A new stack. `args` are added to `remit up`'s.
pub async fn stack(args: &[&str]) -> Stack {
    Stack::start(REMIT, args, &[]).await
}

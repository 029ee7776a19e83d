//! The operations of the HTTP API. Each is declared once, with its handler and its documentation.
//! The endpoints file gives it a method, a path and roles.

/// A handler that passes its input to one RPC. It answers with what comes back, or with what a
/// function makes of that.
macro_rules! rpc {
    ($client:ident.$method:ident($input:ty)) => {
        |session: $crate::Session, input: $input| async move {
            Ok(session.$client().$method(input).await?)
        }
    };
    ($client:ident.$method:ident($input:ty), $answer:expr) => {
        |session: $crate::Session, input: $input| async move {
            $answer(session.$client().$method(input).await?.into_inner())
        }
    };
}

pub(crate) mod answer;
mod call;
pub mod input;
mod listing;
pub mod openapi;
mod operation;

mod audit;
mod bank;
mod conversion;
mod health;
mod imports;
mod keys;
mod ledger;
mod merchants;
mod original;
mod payouts;

use std::sync::LazyLock;

pub(crate) use call::Call;
pub(crate) use operation::Handler;
pub use operation::Operation;

/// A heading of the API reference, what it says of its operations, and those operations.
type Group = (&'static str, &'static str, fn() -> Vec<Operation>);

const GROUPS: [Group; 10] = [
    ("Ledger", "Accounts, transfers and their history.", ledger::operations),
    ("Conversion", "Rates, quotes and payments in another currency.", conversion::operations),
    ("Imports", "Files of merchants, orders, refunds and collections.", imports::operations),
    ("Merchants", "Merchants, their price plans, orders and refunds.", merchants::operations),
    ("Payouts", "Runs, disbursements, statements and reports.", payouts::operations),
    ("Bank files", "SEPA credit transfer files, and returned payments.", bank::operations),
    ("Keys", "API keys and short-lived tokens.", keys::operations),
    ("Audit", "Who changed what, and whether the books agree.", audit::operations),
    ("Original", "Two routes for older clients, with amounts as numbers.", original::operations),
    ("Health", "For load balancers and orchestrators.", health::operations),
];

pub fn operations() -> &'static [Operation] {
    static ALL: LazyLock<Vec<Operation>> = LazyLock::new(|| {
        let of_group = |(group, _, declare): Group| {
            declare().into_iter().map(move |operation| Operation { group, ..operation })
        };
        GROUPS.into_iter().flat_map(of_group).collect()
    });
    &ALL
}

//! The operations of the HTTP API. Each is declared once, with its method, path, roles and prose.
//! Routing, the built-in endpoints file, the OpenAPI document and the console's checks follow.

mod call;
mod cursor;
pub mod input;
mod merged;
pub mod openapi;
mod operation;
pub(crate) mod reply;
pub(crate) mod rows;

pub(crate) mod approvals;
mod audit;
pub(crate) mod audit_log;
mod bank;
mod bank_statements;
pub(crate) mod books;
mod conversion;
pub(crate) mod events;
mod health;
mod imports;
mod invoices;
mod keys;
mod ledger;
mod merchants;
mod original;
mod payouts;
mod pending_transfers;
mod sales;
mod verify;

use std::sync::LazyLock;

pub(crate) use call::Call;
pub use operation::Operation;
pub(crate) use operation::{DEFAULT_BODY_LIMIT, Handler};

/// What a module that declares operations needs.
mod prelude {
    pub(super) use super::{
        Operation,
        operation::{declare::*, refusals::*, roles::*},
        reply::Reply,
    };
}

/// A heading of the API reference, what it says of its operations, and those operations.
type Group = (&'static str, &'static str, fn() -> Vec<Operation>);

const GROUPS: &[Group] = &[
    ("Ledger", "Accounts, transfers and their history.", ledger::operations),
    ("Pending transfers", "Money that is set aside.", pending_transfers::operations),
    ("Conversion", "Rates, quotes and payments in another currency.", conversion::operations),
    ("Imports", "Files of merchants, orders, refunds and collections.", imports::operations),
    ("Merchants", "Merchants, their terms and their price plans.", merchants::operations),
    ("Sales", "Orders, and the corrections made to them.", sales::operations),
    ("Payouts", "Runs, disbursements, statements and reports.", payouts::operations),
    ("Bank files", "Paying accounts, payment files and returns.", bank::operations),
    ("Bank statements", "What the bank has paid, against the books.", bank_statements::operations),
    ("Books", "The journal, the accountant's reports and closed months.", books::operations),
    ("Invoices", "Invoices, documents, receivables and VAT.", invoices::operations),
    ("Keys", "API keys, short-lived tokens and sessions.", keys::operations),
    ("Approvals", "Requests that wait for a second person.", approvals::operations),
    ("Audit", "Who changed what, and whether the books agree.", audit::operations),
    ("Events", "What has happened, and the endpoints that are told of it.", events::operations),
    ("Original", "Two routes for older clients, with amounts as numbers.", original::operations),
    ("Health", "For load balancers and orchestrators.", health::operations),
];

pub fn operations() -> &'static [Operation] {
    static ALL: LazyLock<Vec<Operation>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for &(group, _, declare) in GROUPS {
            all.extend(declare().into_iter().map(|operation| Operation { group, ..operation }));
        }
        all
    });
    &ALL
}

pub fn operation(name: &str) -> Option<&'static Operation> {
    operations().iter().find(|operation| operation.name == name)
}

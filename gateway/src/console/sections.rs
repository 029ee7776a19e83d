//! The menu, which holds only what the person may open.

use platform::identity::Role;

use super::link;
use crate::Session;

/// Each section's name and address, and the operation that its first page needs.
const SECTIONS: &[(&str, &str, &str)] = &[
    ("Overview", "/console", "get_overview"),
    ("Approvals", "/console/approvals", "list_approvals"),
    ("Forecast", "/console/forecast", "get_forecast"),
    ("Reports", "/console/reports", "get_yearly_report"),
    ("Merchants", "/console/merchants", "list_merchants"),
    ("Plans", "/console/plans", "list_plans"),
    ("Orders", "/console/orders", "list_orders"),
    ("Refunds", "/console/refunds", "list_refunds"),
    ("Adjustments", "/console/adjustments", "list_adjustments"),
    ("Disbursements", "/console/disbursements", "list_disbursements"),
    ("Invoices", "/console/invoices", "list_invoices"),
    ("Imports", "/console/imports", "list_imports"),
    ("Runs", "/console/runs", "list_runs"),
    ("Bank files", "/console/bank-files", "list_bank_files"),
    ("Bank statements", "/console/bank-statements", "list_bank_statements"),
    ("Reconciliation", "/console/reconciliation", "get_reconciliation"),
    ("Books", "/console/books", "list_periods"),
    ("Accounts", "/console/accounts", "list_accounts"),
    ("Pending transfers", "/console/pending-transfers", "list_pending_transfers"),
    ("Keys", "/console/keys", "list_keys"),
    ("Verify", "/console/verify", "verify"),
    ("Audit log", "/console/audit", "list_audit_log"),
    ("Events", "/console/events", "list_events"),
];

const FOR_MERCHANTS: [&str; 5] = ["Orders", "Refunds", "Adjustments", "Disbursements", "Invoices"];

pub struct Section {
    pub name: &'static str,
    pub href: String,
    pub current: bool,
}

/// `path` is that of the page being shown.
pub fn sections(session: &Session, path: &str) -> Vec<Section> {
    let subject = &session.identity.subject;
    let listed = SECTIONS.iter().map(|&(name, href, operation)| (name, href.to_owned(), operation));
    let offered: Vec<_> = match session.identity.role {
        Role::User => {
            let own_page = ("Your account", link::account(subject), "get_account");
            let lists = listed.filter(|(name, ..)| *name == "Pending transfers");
            [own_page].into_iter().chain(lists).collect()
        }
        Role::Merchant => {
            let own_page = ("Your shop", link::merchant(subject), "get_merchant");
            let lists = listed.filter(|(name, ..)| FOR_MERCHANTS.contains(name));
            [own_page].into_iter().chain(lists).collect()
        }
        _ => listed.collect(),
    };
    let folder = |path: &str| path.split('/').nth(2).map(str::to_owned);
    let allowed = offered.into_iter().filter(|(.., operation)| session.may(operation));
    allowed
        .map(|(name, href, _)| Section { name, current: folder(&href) == folder(path), href })
        .collect()
}

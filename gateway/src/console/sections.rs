//! The menu and the list of settings, which hold only what the person may open.

use platform::identity::Role;

use super::link;
use crate::Session;

/// A section's name and address, and the operation that its first page needs.
type Entry = (&'static str, &'static str, &'static str);

const PAYOUTS: Entry = ("Payouts", "/console/disbursements", "list_disbursements");
const ORDERS: Entry = ("Orders", "/console/orders", "list_orders");
const REFUNDS: Entry = ("Refunds", "/console/refunds", "list_refunds");
const ADJUSTMENTS: Entry = ("Adjustments", "/console/adjustments", "list_adjustments");
const INVOICES: Entry = ("Invoices", "/console/invoices", "list_invoices");
const PENDING_TRANSFERS: Entry =
    ("Pending transfers", "/console/pending-transfers", "list_pending_transfers");
const SETTINGS_PAGE: &str = "/console/settings";

/// In groups, in the order of a month's work.
const FOR_STAFF: &[&[Entry]] = &[
    &[("Home", "/console", "get_overview"), ("Approvals", "/console/approvals", "list_approvals")],
    &[
        ("Merchants", "/console/merchants", "list_merchants"),
        ("Imports", "/console/imports", "list_imports"),
        ORDERS,
        REFUNDS,
        ADJUSTMENTS,
    ],
    &[
        ("Runs", "/console/runs", "list_runs"),
        PAYOUTS,
        ("Bank files", "/console/bank-files", "list_bank_files"),
        ("Bank statements", "/console/bank-statements", "list_bank_statements"),
        ("Reconciliation", "/console/reconciliation", "get_reconciliation"),
    ],
    &[
        ("Books", "/console/books", "list_periods"),
        INVOICES,
        ("Reports", "/console/reports", "get_yearly_report"),
        ("Forecast", "/console/forecast", "get_forecast"),
    ],
    &[("Accounts", "/console/accounts", "list_accounts"), PENDING_TRANSFERS],
    &[
        ("Audit log", "/console/audit", "list_audit_log"),
        ("Verify", "/console/verify", "verify"),
        ("Settings", SETTINGS_PAGE, "get_overview"),
    ],
];

pub struct Setting {
    pub name: &'static str,
    pub href: &'static str,
    pub operation: &'static str,
    pub purpose: &'static str,
}

pub const SETTINGS: &[Setting] = &[
    Setting {
        name: "Company",
        href: "/console/invoices/company",
        operation: "get_company",
        purpose: "Your name, address and VAT id, as invoices show them.",
    },
    Setting {
        name: "Paying accounts",
        href: "/console/bank-files/accounts",
        operation: "list_paying_accounts",
        purpose: "The bank accounts that merchants are paid from.",
    },
    Setting {
        name: "Prices",
        href: "/console/plans",
        operation: "list_plans",
        purpose: "The standard commission, and every merchant's own.",
    },
    Setting {
        name: "Account codes",
        href: "/console/books/codes",
        operation: "get_account_codes",
        purpose: "Your accountant's numbers for the accounts in the journal.",
    },
    Setting {
        name: "File profiles",
        href: "/console/settings/profiles",
        operation: "list_import_profiles",
        purpose: "How a shop's or a processor's export is read.",
    },
    Setting {
        name: "Keys",
        href: "/console/keys",
        operation: "list_keys",
        purpose: "Who can sign in or call the API, and in which role.",
    },
    Setting {
        name: "Webhooks",
        href: "/console/events/endpoints",
        operation: "list_webhook_endpoints",
        purpose: "Other systems that are told when something happens.",
    },
    Setting {
        name: "Events",
        href: "/console/events",
        operation: "list_events",
        purpose: "What there was to tell them in the last 30 days.",
    },
];

pub struct Section {
    pub name: &'static str,
    pub href: String,
    pub current: bool,
    pub starts_group: bool,
}

/// `path` is that of the page being shown.
pub fn sections(session: &Session, path: &str) -> Vec<Section> {
    let subject = &session.identity.subject;
    let owned = |&(name, href, operation): &Entry| (name, href.to_owned(), operation);
    let groups: Vec<Vec<_>> = match session.identity.role {
        Role::User => vec![vec![
            ("Your account", link::account(subject), "get_account"),
            owned(&PENDING_TRANSFERS),
        ]],
        Role::Merchant => vec![vec![
            ("Home", link::merchant(subject), "get_merchant"),
            owned(&PAYOUTS),
            owned(&ORDERS),
            owned(&REFUNDS),
            owned(&ADJUSTMENTS),
            owned(&INVOICES),
            ("Prices", link::prices(subject), "list_merchant_plans"),
        ]],
        _ => FOR_STAFF.iter().map(|group| group.iter().map(owned).collect()).collect(),
    };

    let mut sections = Vec::new();
    for group in groups {
        let allowed = group.into_iter().filter(|(.., operation)| session.may(operation));
        for (place, (name, href, _)) in allowed.enumerate() {
            sections.push(Section { name, href, current: false, starts_group: place == 0 });
        }
    }
    let is_setting = SETTINGS.iter().any(|setting| is_within(path, setting.href));
    let path = if is_setting { SETTINGS_PAGE } else { path };
    let holding = sections.iter_mut().filter(|section| is_within(path, &section.href));
    if let Some(closest) = holding.max_by_key(|section| section.href.len()) {
        closest.current = true;
    }
    sections
}

/// Every page is below the home page's address, and none is within it.
fn is_within(path: &str, href: &str) -> bool {
    let rest = path.strip_prefix(href);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') && href != "/console")
}

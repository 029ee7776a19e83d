//! Each table of this service, and how it is sealed against edits by hand.

use platform::seals::Table;

pub static TABLES: &[Table] = &[
    Table::fixed("accounts").named_by("id").leaving_out(
        "balance held last_entry_at",
        "verify recomputes what an account holds from its transactions",
    ),
    Table::fixed("transactions")
        // As `ledger::store::records` has them.
        .hashed_by_writer(
            "id fingerprint created_at effective_date kind posting_kind request_id sender_id
             recipient_id amount currency message actor settles expires_in rate target_amount
             target_currency spread_amount",
        )
        // A posting from format 1 gets its kind and actor when it is sent again, after the upgrade.
        .once("kind <> 'posting' or posting_kind <> ''"),
    Table::left_out("entries", "verify recomputes each from its transaction, or from its legs"),
    Table::editable("internal_legs").named_by("transaction_id"),
    Table::left_out("posting_tally", "it follows from the postings, which verify compares in full"),
    Table::fixed("unfunded_requests"),
    Table::fixed("pending_transfers").changing("status"),
    Table::editable("rates"),
    Table::left_out("rate_feed", "it only says when the feed was last fetched"),
    Table::fixed("quotes"),
    Table::editable("account_codes"),
    Table::editable("closed_period"),
];

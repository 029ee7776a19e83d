//! Each table of this service, and how it is sealed against edits by hand.

use platform::seals::Table;

pub static TABLES: &[Table] = &[
    Table::editable("merchants").named_by("reference").rest_called("terms").with_aspects(&[
        ("bank details", "name iban bic account_number bank_code bank_changed_at"),
        ("holds", "return_hold"),
        ("how far it has been run", "run_through assessed_through debt"),
    ]),
    Table::editable("merchant_holds").named_by("merchant_reference").rest_called("holds"),
    Table::left_out("merchant_texts", "it only tells a search which merchants to look at"),
    Table::editable("plans"),
    // Sales. A void deletes those of its import.
    Table::editable("intakes").named_by("import_id"),
    Table::left_out("intake_notes", "it only repeats what an import answered"),
    Table::editable("intake_overlaps"),
    Table::left_out("orders", "verify compares each with its sealed lot, but for `line`, which only says where it came from")
        .checked_by(include_str!("verify/store/order_keys.sql")),
    Table::editable("lots"),
    Table::editable("lot_lines"),
    Table::left_out("unpaid_lots", "verify finds each lot that is neither here nor paid"),
    Table::editable("refunds"),
    Table::editable("adjustments").named_by("key"),
    Table::fixed("cancellations").changing("lot_id"),
    // Payouts.
    Table::fixed("runs").changing("status finished_at"),
    Table::left_out("run_tasks", "a queue, whose totals verify compares with the disbursements"),
    Table::left_out("run_totals", "verify compares it with the tasks that it sums"),
    Table::editable("common_run_day").rest_called("how far idle merchants have been run"),
    Table::editable("idle_merchants").rest_called("how far it may be run untouched"),
    Table::left_out("wake_calls", "a queue; verify finds a merchant that runs would pass over"),
    Table::left_out("merchant_count", "it is only shown in the overview"),
    Table::left_out("overdue_days", "it only keeps an alert from being sent twice"),
    Table::fixed("disbursements").changing("status latest_payment sent unsent"),
    Table::fixed("paid_lots"),
    Table::fixed("payout_commissions"),
    Table::editable("merchant_months"),
    Table::left_out("month_totals", "verify compares it with the merchants' months that it sums"),
    Table::fixed("fee_entries").changing("disbursement billed_in"),
    Table::fixed("recorded_fees"),
    Table::fixed("reserves").changing("disbursement released_early"),
    Table::fixed("postings").leaving_out(
        "posted_at refusal",
        "they only say how far delivery has got, and verify asks the ledger itself",
    ),
    Table::left_out("posting_tally", "it follows from the postings, which verify compares in full"),
    // The bank.
    Table::editable("paying_accounts"),
    Table::fixed("bank_files").changing("status downloaded_at"),
    Table::fixed("bank_file_chunks").named_by("file_id"),
    Table::fixed("bank_payments").changing(
        "status paid_on return_reason executed rejected bank_status account debit_entry
         credit_entry charge",
    ),
    Table::fixed("payment_attempts").changing("ended_on"),
    Table::fixed("external_payments").changing("reversed_at"),
    Table::fixed("bank_imports"),
    Table::fixed("bank_statements").changing("account accepted_by is_trusted"),
    Table::fixed("imported_statements"),
    Table::fixed("statement_entries"),
    Table::editable("bank_reports"),
    Table::fixed("bank_entries")
        .changing("account open_amount status details name_count suggestions"),
    Table::editable("bank_doubts"),
    Table::fixed("bank_explanations").changing("undone_at"),
    Table::editable("bank_rules"),
    Table::editable("bank_alerts"),
    Table::left_out("restore_guard", "it is meant to differ after a restore"),
    // Closed months.
    Table::fixed("periods").changing("closed_at reopened_by reopened_at"),
    Table::fixed("period_charges"),
    Table::fixed("period_totals"),
    Table::fixed("ledger_locks").changing("sent_at"),
    // Invoices.
    Table::editable("company"),
    Table::fixed("invoices").named_by("number"),
    Table::left_out("uninvoiced_counts", "it is only shown in the checklist"),
    Table::fixed("invoice_payments"),
    Table::fixed("daily_digests"),
    // Merchants' sign-in, and mail.
    Table::editable("sign_in_links"),
    Table::editable("email_setters"),
    Table::left_out("link_requests", "it only limits how often a link is asked for"),
    Table::left_out("mail_outbox", "a queue; a link is only sent to its merchant's sealed address"),
    Table::left_out("mail_sources", "it only says how far mail has been queued"),
    // Webhooks.
    Table::editable("webhook_endpoints"),
    Table::left_out("webhook_deliveries", "a queue of notices, which decide nothing here"),
    Table::left_out("event_sources", "it only says how far those notices have been queued"),
];

//! The audit log, and the checks of the books.

use proto::{
    common::AuditEntryList,
    rpc::{bank_payments, books},
};

use super::{audit_log, prelude::*};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("list_audit_log", "/v1/audit/log", ADMIN)
            .handled_by(audit_log::answer)
            .answers_rows::<AuditEntryList>()
            .summary("List who did what")
            .describe(
                "Transfers, single orders and single refunds name their own authors. They are \
                 listed too once `actor`, `action` or `subject` is given.",
            )
            .slow(),
        get("verify", "/v1/audit/verify", STAFF)
            .calls(books::VERIFY, Reply::Record)
            .summary("Check the books")
            .describe(
                "Recomputes the ledger and the disbursements. A failed check is 200, not `ok`.",
            )
            .slow(),
        post("repost", "/v1/audit/repost", ADMIN)
            .calls(books::REPOST, Reply::Record)
            .summary("Send missing postings again")
            .describe("For a ledger that was restored to an older point. Nothing is posted twice.")
            .slow(),
        post("confirm_restore", "/v1/audit/confirm-restore", ADMIN)
            .calls(bank_payments::CONFIRM_RESTORE, Reply::Record)
            .summary("Allow bank files again after a restore")
            .describe("Import the bank's statements since the backup first."),
    ]
}

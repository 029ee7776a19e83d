//! The audit log, and the checks of the books.

use http::StatusCode;
use proto::{
    common::{AcceptedRepair, AuditDigest, AuditEntryList},
    disbursement::Verification,
    rpc::{bank_payments, books},
};

use super::{audit_log, prelude::*, reply::Success, verify};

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
            .handled_by(verify::verify)
            .answers(Success::json::<Verification>(StatusCode::OK, "Done."))
            .summary("Check the books")
            .describe(
                "Recomputes the ledger and the disbursements, and checks the records of all four \
                 databases against their seals. A failed check is 200, not `ok`.",
            )
            .slow(),
        get("get_digest", "/v1/audit/digest", STAFF)
            .handled_by(verify::digest)
            .answers(Success::json::<AuditDigest>(StatusCode::OK, "Done."))
            .summary("Get a digest of everything so far")
            .describe(
                "Keep it elsewhere. Verify can later tell whether what it covers has changed.",
            ),
        post("accept_repair", "/v1/audit/repairs", ADMIN)
            .handled_by(verify::accept_repair)
            .answers(Success::json::<AcceptedRepair>(StatusCode::OK, "Done."))
            .summary("Accept a record that was repaired by hand")
            .describe("Verify then takes it as it is now. Every earlier digest fails from then on.")
            .example(
                r#"{"database": "disbursement", "table": "merchants", "record": "corner_books",
                    "reason": "Corrected its start date, as its contract says"}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT])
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

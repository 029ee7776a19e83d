//! Bank files and returned payments.

use proto::rpc::bank_files;

use super::prelude::*;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        post("create_bank_file", "/v1/bank-files", STAFF)
.calls(bank_files::CREATE_BANK_FILE, Reply::Replayable).idempotent_unless_dry_run()
        .summary("Make a bank file")
        .describe(
            "Takes the pending EUR disbursements of the range, and lists those left out with the \
             reason. A dry run stores nothing, and alone needs no `Idempotency-Key`.",
        )
        .example(
            r#"{"from": "2024-05-01", "to": "2024-05-31", "debtor_name": "Example Payments",
                "debtor_iban": "DE89370400440532013000", "dry_run": true}"#,
        )
        .refuses(&[CONFLICT])
        .slow(),
        get("list_bank_files", "/v1/bank-files", STAFF)
.calls(bank_files::LIST_BANK_FILES, Reply::Rows)
            .summary("List bank files"),
        get("get_bank_file", "/v1/bank-files/{id}", STAFF)
.calls(bank_files::GET_BANK_FILE, Reply::Record)
            .summary("Get a bank file"),
        get("download_bank_file", "/v1/bank-files/{id}/xml", STAFF)
.calls(bank_files::DOWNLOAD_BANK_FILE, Reply::File { name: "bank-file-{}.xml", media_type: "application/xml" })
            .summary("Download a bank file")
            .describe("ISO 20022 pain.001.001.09. Every download gives the same bytes.")
            .refuses(&[CONFLICT]),
        post("mark_bank_file_paid", "/v1/bank-files/{id}/paid", STAFF)
.calls(bank_files::MARK_BANK_FILE_PAID, Reply::Record)
            .summary("Mark a bank file paid")
            .refuses(&[CONFLICT])
            .slow(),
        post("cancel_bank_file", "/v1/bank-files/{id}/cancel", ADMIN)
.calls(bank_files::CANCEL_BANK_FILE, Reply::Record)
        .summary("Cancel a bank file")
        .describe("Its disbursements become pending again. A paid file cannot be cancelled.")
        .example(r#"{"confirm": true}"#)
        .refuses(&[CONFLICT, RULE])
        .slow(),
        post("return_disbursement", "/v1/disbursements/{reference}/return", STAFF)
.calls(bank_files::RETURN_DISBURSEMENT, Reply::Record)
        .summary("Record a payment that the bank returned")
        .describe("Credits the merchant and puts it on hold, once for each end-to-end id.")
        .example(r#"{"end_to_end_id": "A7K2M9QX4TB520240515-1", "reason": "Account closed"}"#)
        .refuses(&[CONFLICT, RULE]),
    ]
}

//! Paying: the accounts that pay, bank files, returns, and payments made another way.

use proto::rpc::{bank_files, bank_payments, external_payments, paying_accounts};

use super::prelude::*;

const XML: Reply = Reply::File { name: "bank-file-{}.xml", media_type: "application/xml" };
const CSV: Reply = Reply::File { name: "bank-file-{}.csv", media_type: "text/csv" };

pub(super) fn operations() -> Vec<Operation> {
    [files(), payments(), accounts(), other_ways()].into_iter().flatten().collect()
}

fn files() -> Vec<Operation> {
    vec![
        post("create_bank_file", "/v1/bank-files", STAFF)
            .calls(bank_files::CREATE_BANK_FILE, Reply::Replayable)
            .idempotent_unless_dry_run()
            .summary("Make a bank file")
            .describe(
                "Takes the range's pending disbursements in the paying account's currency, and \
                 lists those left out with the reason. A dry run stores nothing, and alone needs \
                 no `Idempotency-Key`. Send its `digest` to get exactly the file that it showed.",
            )
            .example(
                r#"{"from": "2024-05-01", "to": "2024-05-31", "debtor_name": "Example Payments",
                    "debtor_iban": "DE89370400440532013000", "dry_run": true}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT])
            .slow(),
        get("list_bank_files", "/v1/bank-files", STAFF)
            .calls(bank_files::LIST_BANK_FILES, Reply::Rows)
            .summary("List bank files"),
        get("get_bank_file", "/v1/bank-files/{id}", STAFF)
            .calls(bank_files::GET_BANK_FILE, Reply::Record)
            .summary("Get a bank file"),
        get("download_bank_file", "/v1/bank-files/{id}/xml", STAFF)
            .calls(bank_payments::DOWNLOAD_BANK_XML, XML)
            .not_for_viewers()
            .refuses_head()
            .summary("Download a bank file")
            .describe(
                "ISO 20022 pain.001.001.09. Every download gives the same bytes. A file with an \
                 `approval_id` is refused (`approval_needed`) until that is approved.",
            )
            .refuses(&[CONFLICT]),
        get("download_bank_csv", "/v1/bank-files/{id}/csv", STAFF)
            .calls(bank_payments::DOWNLOAD_BANK_CSV, CSV)
            .not_for_viewers()
            .refuses_head()
            .summary("Download a bank file as CSV")
            .describe("The same payments, with whole account numbers. It counts as a download.")
            .refuses(&[CONFLICT]),
        post("mark_bank_file_paid", "/v1/bank-files/{id}/paid", STAFF)
            .calls(bank_files::MARK_BANK_FILE_PAID, Reply::Record)
            .summary("Mark a bank file paid")
            .refuses(&[CONFLICT])
            .slow(),
        post("mark_bank_file_unpaid", "/v1/bank-files/{id}/unpaid", ADMIN)
            .calls(bank_payments::MARK_BANK_FILE_UNPAID, Reply::Record)
            .summary("Take back \"paid\" from a bank file")
            .describe("Only while the bank has shown no debit of it.")
            .refuses(&[CONFLICT])
            .slow(),
        post("cancel_bank_file", "/v1/bank-files/{id}/cancel", ADMIN)
            .calls(bank_files::CANCEL_BANK_FILE, Reply::Record)
            .summary("Cancel a bank file")
            .describe(
                "Its disbursements become pending again. A file that is paid, or has a debit or a \
                 return, cannot be cancelled.",
            )
            .example(r#"{"confirm": true}"#)
            .refuses(&[CONFLICT, RULE])
            .slow(),
    ]
}

fn payments() -> Vec<Operation> {
    vec![
        get("list_bank_file_payments", "/v1/bank-files/{id}/payments", STAFF)
            .calls(bank_payments::LIST_FILE_PAYMENTS, Reply::Rows)
            .summary("List a bank file's payments"),
        get(
            "list_disbursement_payments",
            "/v1/disbursements/{reference}/payments",
            STAFF_OR_MERCHANT,
        )
        .calls(bank_payments::LIST_DISBURSEMENT_PAYMENTS, Reply::Rows)
        .summary("List every try at paying a disbursement"),
        post("return_disbursement", "/v1/disbursements/{reference}/return", STAFF)
            .calls(bank_files::RETURN_DISBURSEMENT, Reply::Record)
            .summary("Record a payment that the bank returned")
            .describe("Credits the merchant and puts it on hold, once for each end-to-end id.")
            .example(r#"{"end_to_end_id": "A7K2M9QX4TB520240515-1", "reason": "Account closed"}"#)
            .refuses(&[CONFLICT, RULE]),
    ]
}

fn accounts() -> Vec<Operation> {
    vec![
        post("create_paying_account", "/v1/paying-accounts", ADMIN)
            .calls(paying_accounts::CREATE_PAYING_ACCOUNT, Reply::Created)
            .may_wait()
            .summary("Add an account to pay from")
            .example(
                r#"{"name": "Example Payments", "currency": "EUR", "scheme": "sepa",
                    "iban": "DE89370400440532013000"}"#,
            )
            .refuses(&[CONFLICT]),
        get("list_paying_accounts", "/v1/paying-accounts", STAFF)
            .calls(paying_accounts::LIST_PAYING_ACCOUNTS, Reply::Rows)
            .summary("List paying accounts"),
        get("get_paying_account", "/v1/paying-accounts/{id}", STAFF)
            .calls(paying_accounts::GET_PAYING_ACCOUNT, Reply::Record)
            .summary("Get a paying account"),
        patch("update_paying_account", "/v1/paying-accounts/{id}", ADMIN)
            .calls(paying_accounts::UPDATE_PAYING_ACCOUNT, Reply::Record)
            .may_wait()
            .summary("Change a paying account")
            .example(r#"{"batch_booking": true}"#)
            .refuses(&[CONFLICT]),
    ]
}

fn other_ways() -> Vec<Operation> {
    vec![
        post("create_external_payment", "/v1/external-payments", STAFF)
            .calls(external_payments::CREATE_EXTERNAL_PAYMENT, Reply::Replayable)
            .may_wait()
            .idempotent_unless_dry_run()
            .summary("Record disbursements as paid another way")
            .describe("By hand, by another system, or by keeping them against a debt.")
            .example(
                r#"{"method": "processor", "paid_on": "2024-05-31", "from": "2024-01-01",
                    "to": "2024-05-31", "note": "Paid by the old system", "dry_run": true}"#,
            )
            .refuses(&[UNKNOWN, CONFLICT, RULE])
            .slow(),
        get("list_external_payments", "/v1/external-payments", STAFF)
            .calls(external_payments::LIST_EXTERNAL_PAYMENTS, Reply::Rows)
            .summary("List external payments"),
        get("get_external_payment", "/v1/external-payments/{id}", STAFF)
            .calls(external_payments::GET_EXTERNAL_PAYMENT, Reply::Record)
            .summary("Get an external payment"),
        post("reverse_external_payment", "/v1/external-payments/{id}/reverse", ADMIN)
            .calls(external_payments::REVERSE_EXTERNAL_PAYMENT, Reply::Record)
            .may_wait()
            .summary("Reverse an external payment")
            .describe("Its disbursements become pending again.")
            .refuses(&[CONFLICT])
            .slow(),
    ]
}

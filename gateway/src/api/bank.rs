use axum::response::Response;
use proto::{
    common::RecordId,
    disbursement::{
        BankFile, CancelBankFileRequest, CreateBankFileRequest, ListBankFilesRequest,
        ReturnDisbursementRequest,
    },
};

use super::{
    Operation,
    answer::{Replayable, Success, present},
    call::missing_idempotency_key,
    operation::{
        IdempotencyKey,
        refusals::{CONFLICT, RULE},
    },
};
use crate::{Problem, Session, streaming};

const XML: &str = "application/xml";

pub(super) fn operations() -> Vec<Operation> {
    let create = Operation::write("create_bank_file", create)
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
        .slow();
    vec![
        Operation { idempotency_key: IdempotencyKey::Optional, ..create },
        Operation::list("list_bank_files", rpc!(bank_files.list_bank_files(ListBankFilesRequest)))
            .summary("List bank files"),
        Operation::read("get_bank_file", rpc!(bank_files.get_bank_file(RecordId)))
            .summary("Get a bank file")
            .by_id(),
        Operation::read("download_bank_file", download)
            .summary("Download a bank file")
            .describe("ISO 20022 pain.001.001.09. Every download gives the same bytes.")
            .by_id()
            .answers(Success::file(XML))
            .refuses(&[CONFLICT]),
        Operation::write("mark_bank_file_paid", rpc!(bank_files.mark_bank_file_paid(RecordId)))
            .summary("Mark a bank file paid")
            .by_id()
            .refuses(&[CONFLICT])
            .slow(),
        Operation::write(
            "cancel_bank_file",
            rpc!(bank_files.cancel_bank_file(CancelBankFileRequest)),
        )
        .summary("Cancel a bank file")
        .describe("Its disbursements become pending again. A paid file cannot be cancelled.")
        .by_id()
        .example(r#"{"confirm": true}"#)
        .refuses(&[CONFLICT, RULE])
        .slow(),
        Operation::write(
            "return_disbursement",
            rpc!(bank_files.return_disbursement(ReturnDisbursementRequest)),
        )
        .summary("Record a payment that the bank returned")
        .describe("Credits the merchant and puts it on hold, once for each end-to-end id.")
        .path("reference", "reference")
        .example(r#"{"end_to_end_id": "A7K2M9QX4TB520240515-1", "reason": "Account closed"}"#)
        .refuses(&[CONFLICT, RULE]),
    ]
}

async fn create(
    session: Session,
    file: CreateBankFileRequest,
) -> Result<Replayable<BankFile>, Problem> {
    if file.request_id.is_empty() && !file.dry_run() {
        return Err(missing_idempotency_key());
    }
    let receipt = session.bank_files().create_bank_file(file).await?.into_inner();
    Ok(Replayable { record: present(receipt.file)?, replayed: receipt.replayed })
}

async fn download(session: Session, id: RecordId) -> Result<Response, Problem> {
    let name = format!("bank-file-{}.xml", id.id);
    streaming::file(&name, XML, session.bank_files().download_bank_file(id).await?).await
}

//! The gRPC services for bank files and their payments.

use bank_formats::{
    BankText,
    pain001::{Account, Party},
};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use platform::{
    Result,
    identity::Caller,
    input::{self, DateRange},
    page::Page,
};
use proto::{
    common::{Chunk, Empty, RecordId},
    disbursement::{
        BankFile, BankFileList, BankFileReceipt, BankPaymentList, CancelBankFileRequest,
        CreateBankFileRequest, Disbursement, DisbursementPageRequest, DownloadBankFileRequest,
        ListBankFilesRequest, ListFilePaymentsRequest, RestoreConfirmation,
        ReturnDisbursementRequest, bank_files_server::BankFiles,
        bank_payments_server::BankPayments,
    },
};
use tonic::{Request, Response, Status};

use super::{MAX_END_TO_END_ID_CHARS, idempotency_key};
use crate::{
    access::{Reply, STAFF, STAFF_OR_OWNER},
    bank::{
        Bank, Rejection, accounts,
        create::{self, Instruction, Payer},
        download::download,
        file::{self, Format},
        payment::shown::{self, Scope},
        rejection::parse_id,
        restore, settle,
    },
    merchants::{bank_details, fields::filled},
    payouts::disbursements,
};

const MAX_TEXT_CHARS: usize = 255;

type Chunks = BoxStream<'static, Result<Chunk, Status>>;

#[tonic::async_trait]
impl BankFiles for Bank {
    async fn create_bank_file(
        &self,
        request: Request<CreateBankFileRequest>,
    ) -> Reply<BankFileReceipt> {
        let caller = Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let instruction = instruction(&request)?;
        if request.dry_run() {
            let preview = create::preview(self, &caller, &instruction).await?;
            return Ok(Response::new(BankFileReceipt { file: Some(preview), replayed: false }));
        }
        let key = idempotency_key(&request.request_id)?;
        Ok(Response::new(create::create(self, &caller, key, &instruction).await?))
    }

    async fn get_bank_file(&self, request: Request<RecordId>) -> Reply<BankFile> {
        Caller::of(&request, STAFF)?;
        let id = parse_id(file::WHAT, &request.get_ref().id)?;
        let mut connection = self.connection().await?;
        let file = file::store::get(&mut *connection, id).await?;
        Ok(Response::new(file::as_it_stands(&mut connection, file).await?))
    }

    async fn list_bank_files(&self, request: Request<ListBankFilesRequest>) -> Reply<BankFileList> {
        Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let page = Page::new(request.limit, request.cursor.as_deref())?;
        let mut rows = file::store::list(&self.pool, &page, request.newest_first()).await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(|row| row.file.into()).collect();
        Ok(Response::new(BankFileList { data, next_cursor }))
    }

    type DownloadBankFileStream = Chunks;

    async fn download_bank_file(&self, request: Request<RecordId>) -> Reply<Chunks> {
        let unconfirmed = |RecordId { id }| DownloadBankFileRequest { id, confirm: None };
        chunks(self, request.map(unconfirmed), Format::Xml).await
    }

    async fn mark_bank_file_paid(&self, request: Request<RecordId>) -> Reply<BankFile> {
        let caller = Caller::of(&request, STAFF)?;
        let id = parse_id(file::WHAT, &request.get_ref().id)?;
        Ok(Response::new(settle::mark_paid(self, &caller, id).await?))
    }

    async fn cancel_bank_file(&self, request: Request<CancelBankFileRequest>) -> Reply<BankFile> {
        let caller = Caller::admin(&request)?;
        let request = request.into_inner();
        let id = parse_id(file::WHAT, &request.id)?;
        Ok(Response::new(settle::cancel(self, &caller, id, request.confirm()).await?))
    }

    async fn return_disbursement(
        &self,
        request: Request<ReturnDisbursementRequest>,
    ) -> Reply<Disbursement> {
        let caller = Caller::of(&request, STAFF)?;
        let ReturnDisbursementRequest { reference, end_to_end_id, reason } = request.get_ref();
        let id = input::id("end_to_end_id", end_to_end_id, MAX_END_TO_END_ID_CHARS)?;
        let reason = input::text("reason", reason.trim(), MAX_TEXT_CHARS)?;
        Ok(Response::new(settle::report_return(self, &caller, reference, id, reason).await?.into()))
    }
}

#[tonic::async_trait]
impl BankPayments for Bank {
    type DownloadBankXmlStream = Chunks;
    type DownloadBankCsvStream = Chunks;

    async fn download_bank_xml(&self, request: Request<DownloadBankFileRequest>) -> Reply<Chunks> {
        chunks(self, request, Format::Xml).await
    }

    async fn download_bank_csv(&self, request: Request<DownloadBankFileRequest>) -> Reply<Chunks> {
        chunks(self, request, Format::Csv).await
    }

    async fn mark_bank_file_unpaid(&self, request: Request<RecordId>) -> Reply<BankFile> {
        let caller = Caller::admin(&request)?;
        let id = parse_id(file::WHAT, &request.get_ref().id)?;
        Ok(Response::new(settle::mark_unpaid(self, &caller, id).await?))
    }

    async fn list_file_payments(
        &self,
        request: Request<ListFilePaymentsRequest>,
    ) -> Reply<BankPaymentList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let file = file::store::get(&self.pool, parse_id(file::WHAT, &query.id)?).await?;
        let mut connection = self.connection().await?;
        Ok(Response::new(shown::list(&mut connection, Scope::File(file.id), &page).await?))
    }

    async fn list_disbursement_payments(
        &self,
        request: Request<DisbursementPageRequest>,
    ) -> Reply<BankPaymentList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let disbursement =
            disbursements::get_visible(&self.pool, &caller, &query.reference).await?;
        let scope = Scope::Disbursement(&disbursement.reference);
        Ok(Response::new(shown::list(&mut *self.connection().await?, scope, &page).await?))
    }

    async fn confirm_restore(&self, request: Request<Empty>) -> Reply<RestoreConfirmation> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(restore::confirm(self, &caller).await?))
    }
}

async fn chunks(
    bank: &Bank,
    request: Request<DownloadBankFileRequest>,
    format: Format,
) -> Reply<Chunks> {
    let caller = Caller::of(&request, STAFF)?;
    let request = request.into_inner();
    let id = parse_id(file::WHAT, &request.id)?;
    let chunks = download(bank, &caller, id, format, request.confirm()).await?;
    Ok(Response::new(chunks.map_ok(|data| Chunk { data: data.into() }).err_into().boxed()))
}

fn instruction(request: &CreateBankFileRequest) -> Result<Instruction> {
    let execution_date =
        filled(&request.execution_date).map(|day| input::date("execution_date", day));
    let digest = filled(&request.digest).map(|digest| input::id("digest", digest, MAX_TEXT_CHARS));
    Ok(Instruction {
        range: DateRange::parse(Some(&request.from), Some(&request.to))?,
        payer: payer(request)?,
        execution_date: execution_date.transpose()?,
        combine: request.combine(),
        digest: digest.transpose()?.map(str::to_owned),
    })
}

fn payer(request: &CreateBankFileRequest) -> Result<Payer> {
    if let Some(id) = filled(&request.paying_account_id) {
        let debtor_fields = [&request.debtor_name, &request.debtor_iban, &request.debtor_bic];
        if debtor_fields.into_iter().any(|field| filled(field).is_some()) {
            return Err(
                Rejection::Missing("give either paying_account_id or the debtor fields").into()
            );
        }
        return Ok(Payer::Account(parse_id(accounts::WHAT, id)?));
    }
    let name = input::id("debtor_name", request.debtor_name(), MAX_TEXT_CHARS)?;
    let bic = filled(&request.debtor_bic).map(|bic| bank_details::bic("debtor_bic", bic));
    Ok(Payer::Debtor(Party {
        name: BankText::name(name).ok_or(Rejection::UnwritableName("debtor_name"))?,
        address: None,
        account: Account::Iban(bank_details::iban("debtor_iban", request.debtor_iban())?),
        bic: bic.transpose()?,
    }))
}

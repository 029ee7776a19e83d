//! Wire types in, checked types out.

use bank_formats::{name::SepaName, pain::Party};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use platform::{
    identity::Caller,
    input::{self, DateRange},
    page::Page,
};
use proto::{
    common::{Chunk, RecordId},
    disbursement::{
        BankFile, BankFileList, BankFileReceipt, CancelBankFileRequest, CreateBankFileRequest,
        Disbursement, ListBankFilesRequest, ReturnDisbursementRequest,
        bank_files_server::BankFiles,
    },
};
use tonic::{Request, Response, Status};

use super::{
    Bank, Rejection,
    create::{self, Instruction, Receipt},
    file, settle,
};
use crate::{
    access::{Reply, STAFF},
    merchants::bank_details,
};

const MAX_REQUEST_ID_CHARS: usize = 255;
const MAX_END_TO_END_ID_CHARS: usize = 35;
const MAX_TEXT_CHARS: usize = 255;

#[tonic::async_trait]
impl BankFiles for Bank {
    async fn create_bank_file(
        &self,
        request: Request<CreateBankFileRequest>,
    ) -> Reply<BankFileReceipt> {
        let caller = Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let instruction = instruction(&request)?;
        let receipt = if request.dry_run() {
            Receipt::Made(create::preview(self, &instruction).await?)
        } else {
            let key = input::id("Idempotency-Key", &request.request_id, MAX_REQUEST_ID_CHARS)?;
            create::create(self, &caller, key, instruction).await?
        };
        let replayed = matches!(receipt, Receipt::Replayed(_));
        let (Receipt::Made(file) | Receipt::Replayed(file)) = receipt;
        Ok(Response::new(BankFileReceipt { file: Some(file.into()), replayed }))
    }

    async fn get_bank_file(&self, request: Request<RecordId>) -> Reply<BankFile> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(file::store::get(&self.pool, &request.get_ref().id).await?.into()))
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

    type DownloadBankFileStream = BoxStream<'static, Result<Chunk, Status>>;

    async fn download_bank_file(
        &self,
        request: Request<RecordId>,
    ) -> Reply<Self::DownloadBankFileStream> {
        Caller::of(&request, STAFF)?;
        let chunks = file::download(self.pool.clone(), &request.get_ref().id).await?;
        Ok(Response::new(chunks.map_ok(|data| Chunk { data: data.into() }).err_into().boxed()))
    }

    async fn mark_bank_file_paid(&self, request: Request<RecordId>) -> Reply<BankFile> {
        let caller = Caller::of(&request, STAFF)?;
        Ok(Response::new(settle::mark_paid(self, &caller, &request.get_ref().id).await?.into()))
    }

    async fn cancel_bank_file(&self, request: Request<CancelBankFileRequest>) -> Reply<BankFile> {
        let caller = Caller::admin(&request)?;
        let request = request.into_inner();
        let file = settle::cancel(self, &caller, &request.id, request.confirm()).await?;
        Ok(Response::new(file.into()))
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

fn instruction(request: &CreateBankFileRequest) -> platform::Result<Instruction> {
    let range = DateRange::parse(Some(&request.from), Some(&request.to))?;
    let name = input::id("debtor_name", &request.debtor_name, MAX_TEXT_CHARS)?;
    let given = |text: &&str| !text.trim().is_empty();
    let bic = request.debtor_bic.as_deref().filter(given);
    let debtor = Party {
        name: SepaName::new(name).ok_or(Rejection::UnwritableName)?,
        iban: bank_details::iban("debtor_iban", &request.debtor_iban)?,
        bic: bic.map(|bic| bank_details::bic("debtor_bic", bic)).transpose()?,
    };
    let execution_date = request.execution_date.as_deref().filter(given);
    let execution_date =
        execution_date.map(|day| input::date("execution_date", day)).transpose()?;
    Ok(Instruction { range, debtor, execution_date })
}

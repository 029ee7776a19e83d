use futures::{StreamExt, stream::BoxStream};
use money::Money;
use platform::{
    Result,
    copy::column,
    error::Refusal,
    identity::{Caller, Passes, Role},
    input::{self, DateRange},
    page::Page,
    telemetry::trace,
};
use proto::{
    common::{PageRequest, RecordId},
    payment::{
        self as message, AccountList, CreateAccountRequest, FundsRequest, GetAccountRequest,
        ListHistoryRequest, Receipt, RelayedTransfers, ReverseRequest, TransactionList,
        TransferBatchRequest, TransferBatchResponse, TransferRequest, ledger_server::Ledger,
    },
};
use sqlx::PgPool;
use tonic::{Request, Status};

use super::{Reply, book_valid, check_batch_size, reply, wire};
use crate::{
    account::{self, Account, AccountId},
    history,
    ledger::{self, Instruction, Note, Writer},
    rejection::Rejection,
};

pub struct LedgerApi {
    pub pool: PgPool,
    pub writer: Writer,
    pub passes: Passes,
}

impl LedgerApi {
    async fn readable(&self, caller: &Caller, id: &str, currency: Option<&str>) -> Result<Account> {
        account::check_owner(caller, id)?;
        let currency = currency.map(|code| input::currency("currency", code)).transpose()?;
        account::store::find(&self.pool, id, currency).await
    }

    async fn move_funds(
        &self,
        request: Request<FundsRequest>,
        direction: fn(Note, AccountId, Money) -> Instruction,
    ) -> Reply<Receipt> {
        Caller::admin(&request)?;
        let funds = request.into_inner();
        let note = Note::new(funds.request_id, funds.message)?;
        if account::is_reserved(&funds.account_id) {
            return Err(Rejection::ReservedAccount(funds.account_id).into());
        }
        let account = account::store::find(&self.pool, &funds.account_id, None).await?;
        let stated = funds.currency.map(|code| input::currency("currency", &code)).transpose()?;
        if let Some(stated) = stated.filter(|stated| *stated != account.currency) {
            let held = account.currency;
            return Err(Rejection::CurrencyMismatch { account: account.id, held, stated }.into());
        }
        let amount = input::positive_amount("amount", &funds.amount, account.currency)?;
        reply(self.writer.book(direction(note, account.id, amount)).await?)
    }
}

fn transfer(caller: &Caller, request: TransferRequest) -> Result<Instruction, Refusal> {
    let sender = AccountId::owned_by(caller, "sender_id", &request.sender_id)?;
    let recipient = AccountId::user("recipient_id", &request.recipient_id)?;
    let note = Note::new(request.request_id, request.message)?;
    let currency = input::currency("currency", &request.currency)?;
    let amount = input::positive_amount("amount", &request.amount, currency)?;
    Ok(Instruction::transfer(note, sender, recipient, amount)?)
}

#[tonic::async_trait]
impl Ledger for LedgerApi {
    async fn create_account(
        &self,
        request: Request<CreateAccountRequest>,
    ) -> Reply<message::Account> {
        Caller::admin(&request)?;
        let id = AccountId::for_new_user(&request.get_ref().id)?;
        let currency = input::currency("currency", &request.get_ref().currency)?;
        let created = account::store::create(&self.pool, &id, currency).await?;
        reply(created.ok_or(Rejection::AccountExists(id))?)
    }

    async fn get_account(&self, request: Request<GetAccountRequest>) -> Reply<message::Account> {
        let caller = Caller::of(&request, &[Role::User])?;
        let GetAccountRequest { id, currency } = request.get_ref();
        reply(self.readable(&caller, id, currency.as_deref()).await?)
    }

    async fn list_accounts(&self, request: Request<PageRequest>) -> Reply<AccountList> {
        Caller::admin(&request)?;
        let page = Page::new(request.get_ref().limit, request.get_ref().cursor.as_deref())?;
        let mut accounts = account::store::list(&self.pool, &page).await?;
        let next_cursor = page.finish(&mut accounts, |account| account.number);
        reply(AccountList { data: accounts.into_iter().map(Into::into).collect(), next_cursor })
    }

    async fn deposit(&self, request: Request<FundsRequest>) -> Reply<Receipt> {
        self.move_funds(request, Instruction::deposit).await
    }

    async fn withdraw(&self, request: Request<FundsRequest>) -> Reply<Receipt> {
        self.move_funds(request, Instruction::withdrawal).await
    }

    async fn transfer(&self, request: Request<TransferRequest>) -> Reply<Receipt> {
        let caller = Caller::of(&request, &[Role::User])?;
        reply(self.writer.book(transfer(&caller, request.into_inner())?).await?)
    }

    async fn transfer_batch(
        &self,
        request: Request<TransferBatchRequest>,
    ) -> Reply<TransferBatchResponse> {
        let caller = Caller::of(&request, &[Role::User])?;
        let transfers = request.into_inner().transfers;
        check_batch_size("transfers", transfers.len())?;
        let checked = transfers.into_iter().map(|request| transfer(&caller, request));
        let outcomes = book_valid(&self.writer, checked).await?;
        reply(TransferBatchResponse { results: outcomes.map(wire::transfer_result).collect() })
    }

    async fn relay_transfers(
        &self,
        request: Request<RelayedTransfers>,
    ) -> Reply<TransferBatchResponse> {
        Caller::of(&request, &Role::OF_KEYS)?;
        let transfers = request.into_inner().transfers;
        check_batch_size("transfers", transfers.len())?;
        let spans = column(&transfers, |relayed| trace::resume("transfer", &relayed.traceparent));
        let checked = transfers.into_iter().map(|relayed| {
            let caller = Caller::of_pass(&self.passes, &relayed.pass, &[Role::User])?;
            transfer(&caller, relayed.transfer.unwrap_or_default())
        });
        let outcomes = book_valid(&self.writer, checked).await?;
        let results = outcomes.zip(spans).map(|(outcome, span)| {
            let status = outcome.as_ref().map_or_else(|refusal| &*refusal.code, |_| "booked");
            span.in_scope(|| tracing::info!(status, "transfer"));
            wire::transfer_result(outcome)
        });
        reply(TransferBatchResponse { results: results.collect() })
    }

    async fn reverse(&self, request: Request<ReverseRequest>) -> Reply<Receipt> {
        Caller::admin(&request)?;
        let ReverseRequest { request_id, transaction_id, message } = request.into_inner();
        let note = Note::new(request_id, message)?;
        let original = match transaction_id.parse() {
            Ok(id) => ledger::store::find(&self.pool, id).await?,
            Err(_) => None,
        };
        let original = original.ok_or(Rejection::UnknownTransaction(transaction_id))?;
        reply(self.writer.book(Instruction::reversal(note, original)?).await?)
    }

    async fn list_history(&self, request: Request<ListHistoryRequest>) -> Reply<TransactionList> {
        let caller = Caller::of(&request, &[Role::User])?;
        let query = request.into_inner();
        let account = self.readable(&caller, &query.account_id, query.currency.as_deref()).await?;
        let days = DateRange::parse(query.from.as_deref(), query.to.as_deref())?;
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut lines =
            history::page(&self.pool, &account, days, &page, query.newest_first()).await?;
        let next_cursor = page.finish(&mut lines, |line| line.at);
        let data = lines.into_iter().map(|line| wire::history_line(&account, line)).collect();
        reply(TransactionList { data, next_cursor })
    }

    type StreamPaymentsStream = BoxStream<'static, Result<TransactionList, Status>>;

    async fn stream_payments(
        &self,
        request: Request<RecordId>,
    ) -> Reply<Self::StreamPaymentsStream> {
        let caller = Caller::of(&request, &[Role::User])?;
        let id = AccountId::owned_by(&caller, "user_id", &request.get_ref().id)?;
        let account = account::store::of_user(&self.pool, &id).await?;
        let pages = history::payments(self.pool.clone(), account.number).map(|page| {
            let data = page?.into_iter().map(Into::into).collect();
            Ok(TransactionList { data, next_cursor: None })
        });
        reply(pages.boxed())
    }
}

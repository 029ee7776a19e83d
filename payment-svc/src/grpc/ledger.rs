use futures::{StreamExt, TryStreamExt, future::ready, stream, stream::BoxStream};
use jiff::Timestamp;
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
        self as message, AccountList, CaptureRequest, CreateAccountRequest, FundsRequest,
        GetAccountRequest, ListHistoryRequest, ListPaymentsRequest, ListPendingTransfersRequest,
        PendingTransfer, PendingTransferList, Receipt, RelayedTransfers, ReleaseRequest,
        ReverseRequest, TransactionList, TransferBatchRequest, TransferBatchResponse,
        TransferRequest, ledger_server::Ledger,
    },
};
use sqlx::PgPool;
use tonic::{Request, Status};

use super::{Reply, check_batch_size, optional_currency, reply, wire};
use crate::{
    account::{self, Account, AccountId},
    history, journal,
    ledger::{Instruction, Note, Writer},
    pending,
    rejection::Rejection,
    transfer,
};

pub struct LedgerApi {
    pub pool: PgPool,
    pub writer: Writer,
    pub passes: Passes,
}

impl LedgerApi {
    async fn readable(&self, caller: &Caller, id: &str, currency: Option<&str>) -> Result<Account> {
        account::check_reader(caller, id)?;
        account::store::find(&self.pool, id, optional_currency(currency)?).await
    }

    async fn own_account(&self, caller: &Caller, user_id: &str) -> Result<Account> {
        let id = AccountId::read_by(caller, "user_id", user_id)?;
        account::store::of_user(&self.pool, &id).await
    }

    async fn move_funds(
        &self,
        request: Request<FundsRequest>,
        direction: fn(Note, AccountId, Money) -> Instruction,
    ) -> Reply<Receipt> {
        let caller = Caller::admin(&request)?;
        let funds = request.into_inner();
        let note = Note::new(&caller, funds.request_id, funds.message)?;
        if account::is_reserved(&funds.account_id) {
            return Err(Rejection::ReservedAccount(funds.account_id).into());
        }
        let account = account::store::find(&self.pool, &funds.account_id, None).await?;
        let stated = optional_currency(funds.currency.as_deref())?;
        if let Some(stated) = stated.filter(|stated| *stated != account.currency) {
            let held = account.currency;
            return Err(Rejection::CurrencyMismatch { account: account.id, held, stated }.into());
        }
        let amount = input::positive_amount("amount", &funds.amount, account.currency)?;
        reply(self.writer.book(direction(note, account.id, amount)).await?)
    }
}

/// A page of the account's payments. The cursor is the time of the last entry that was read.
async fn payments(pool: &PgPool, account: &Account, cursor: &str) -> Result<TransactionList> {
    let after = match cursor {
        "" => Timestamp::UNIX_EPOCH,
        time => time.parse().map_err(|_| {
            Refusal::invalid("invalid_cursor", "cursor is not a next_cursor of this list")
        })?,
    };
    let page = history::payments(pool, account, after).await?;
    Ok(TransactionList {
        data: page.transactions.into_iter().map(Into::into).collect(),
        next_cursor: page.more_after.map(|time| time.to_string()),
    })
}

#[tonic::async_trait]
impl Ledger for LedgerApi {
    async fn create_account(
        &self,
        request: Request<CreateAccountRequest>,
    ) -> Reply<message::Account> {
        let caller = Caller::admin(&request)?;
        let id = AccountId::for_new_user(&request.get_ref().id)?;
        let currency = input::currency("currency", &request.get_ref().currency)?;
        let created = account::open(&self.pool, &caller, &id, currency).await?;
        reply(created.ok_or(Rejection::AccountExists(id))?)
    }

    async fn get_account(&self, request: Request<GetAccountRequest>) -> Reply<message::Account> {
        let caller = Caller::of(&request, &[Role::User])?;
        let GetAccountRequest { id, currency, as_of } = request.get_ref();
        let account = self.readable(&caller, id, currency.as_deref()).await?;
        let Some(day) = as_of else {
            return reply(account);
        };
        let then = journal::store::balance_at(&self.pool, &account, input::date("as_of", day)?);
        let balance = message::AccountBalance::from(then.await?).balance;
        reply(message::Account { balance, available: None, ..account.into() })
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
        let instruction = transfer::instruction(&caller, request.into_inner())?;
        reply(self.writer.book(instruction).await?)
    }

    async fn transfer_batch(
        &self,
        request: Request<TransferBatchRequest>,
    ) -> Reply<TransferBatchResponse> {
        let caller = Caller::of(&request, &[Role::User])?;
        let TransferBatchRequest { transfers, atomic } = request.into_inner();
        check_batch_size("transfers", transfers.len())?;
        let outcomes = if atomic == Some(true) {
            let receipts = transfer::book_atomic_batch(&self.writer, &caller, transfers).await?;
            receipts.into_iter().map(Ok).collect()
        } else {
            transfer::book_batch(&self.writer, &caller, transfers).await?
        };
        let results = outcomes.into_iter().map(wire::transfer_result).collect();
        reply(TransferBatchResponse { results })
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
            transfer::instruction(&caller, relayed.transfer.unwrap_or_default())
        });
        let outcomes = self.writer.book_valid(checked.collect()).await?;
        let results = outcomes.into_iter().zip(spans).map(|(outcome, span)| {
            let status = outcome.as_ref().map_or_else(|refusal| &*refusal.code, |_| "booked");
            span.in_scope(|| tracing::info!(status, "transfer"));
            wire::transfer_result(outcome)
        });
        reply(TransferBatchResponse { results: results.collect() })
    }

    async fn reverse(&self, request: Request<ReverseRequest>) -> Reply<Receipt> {
        let caller = Caller::admin(&request)?;
        reply(transfer::reverse(&self.pool, &self.writer, &caller, request.into_inner()).await?)
    }

    async fn capture(&self, request: Request<CaptureRequest>) -> Reply<Receipt> {
        let caller = Caller::of(&request, &[Role::User])?;
        reply(pending::capture(&self.pool, &self.writer, &caller, request.into_inner()).await?)
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<Receipt> {
        let caller = Caller::of(&request, &[Role::User])?;
        reply(pending::release(&self.pool, &self.writer, &caller, request.into_inner()).await?)
    }

    async fn get_pending_transfer(&self, request: Request<RecordId>) -> Reply<PendingTransfer> {
        let caller = Caller::of(&request, &[Role::User])?;
        reply(pending::get(&self.pool, &caller, &request.get_ref().id).await?)
    }

    async fn list_pending_transfers(
        &self,
        request: Request<ListPendingTransfersRequest>,
    ) -> Reply<PendingTransferList> {
        let caller = Caller::of(&request, &[Role::User])?;
        let query = request.into_inner();
        let account = match query.account_id {
            Some(id) => Some(self.readable(&caller, &id, None).await?.id),
            None if caller.role.reads_everything() => None,
            None => Some(AccountId::owned_by(&caller, "account_id", &caller.subject)?),
        };
        let status = query.status.as_deref().map(pending::Status::from_input).transpose()?;
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut found = pending::store::list(&self.pool, account.as_ref(), status, &page).await?;
        let next_cursor =
            page.finish(&mut found, |each| (each.transaction.created_at, each.transaction.id));
        reply(PendingTransferList {
            data: found.into_iter().map(Into::into).collect(),
            next_cursor,
        })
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
        let account = self.own_account(&caller, &request.get_ref().id).await?;
        let first = (self.pool.clone(), account, Some(String::new()));
        let pages = stream::try_unfold(first, |(pool, account, cursor)| async move {
            let Some(cursor) = cursor else {
                return Ok::<_, Status>(None);
            };
            let mut page = payments(&pool, &account, &cursor).await?;
            let next = page.next_cursor.take();
            Ok(Some((page, (pool, account, next))))
        });
        reply(pages.try_filter(|page| ready(!page.data.is_empty())).boxed())
    }

    async fn list_payments(&self, request: Request<ListPaymentsRequest>) -> Reply<TransactionList> {
        let caller = Caller::of(&request, &[Role::User])?;
        let query = request.into_inner();
        let account = self.own_account(&caller, &query.user_id).await?;
        reply(payments(&self.pool, &account, query.cursor()).await?)
    }
}

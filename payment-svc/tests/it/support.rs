//! Replicas of the service on one database, and short ways to call them.

use std::sync::atomic::{AtomicUsize, Ordering};

use platform::{
    grpc::Upstream,
    identity::{DISBURSEMENT_SVC, Role},
};
use proto::{
    common::{Check, Empty, RecordId},
    payment::{
        conversion_client::ConversionClient, journal_client::JournalClient,
        ledger_client::LedgerClient, postings_client::PostingsClient, *,
    },
};
use testkit::{Database, ServiceProcess, eventually, refusal};
use tonic::{Code, Response, Status};
use uuid::Uuid;

pub type Answer<T = Receipt> = Result<T, Status>;

/// Each call goes to the next replica, as an admin unless it says otherwise.
pub struct Bank {
    pub replicas: Vec<ServiceProcess>,
    pub database: Database,
    turn: AtomicUsize,
}

impl Bank {
    pub async fn start(replicas: usize, env: &[(&str, &str)]) -> Self {
        Self::on(Database::new().await, replicas, env).await
    }

    pub async fn on(database: Database, replicas: usize, env: &[(&str, &str)]) -> Self {
        let start = |_| ServiceProcess::start(&[env!("CARGO_BIN_EXE_payment-svc")], &database, env);
        let replicas = futures::future::join_all((0..replicas).map(start)).await;
        Self { replicas, database, turn: AtomicUsize::new(0) }
    }

    /// With these accounts, each as id, currency and balance.
    pub async fn with(replicas: usize, accounts: &[(&str, &str, &str)]) -> Self {
        let bank = Self::start(replicas, &[]).await;
        bank.open_all(accounts).await;
        bank
    }

    pub fn channel(&self, role: Role, subject: &str) -> Upstream {
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        self.replicas[turn % self.replicas.len()].as_caller(role, subject)
    }

    pub fn ledger(&self) -> LedgerClient<Upstream> {
        LedgerClient::new(self.channel(Role::Admin, "root"))
    }

    pub fn conversion(&self) -> ConversionClient<Upstream> {
        ConversionClient::new(self.channel(Role::Admin, "root"))
    }

    pub fn journal(&self) -> JournalClient<Upstream> {
        JournalClient::new(self.channel(Role::Admin, "root"))
    }

    pub fn postings(&self) -> PostingsClient<Upstream> {
        PostingsClient::new(self.channel(Role::Service, DISBURSEMENT_SVC))
    }

    pub async fn create(&self, id: &str, currency: &str) -> Answer<Account> {
        let request = CreateAccountRequest { id: id.into(), currency: currency.into() };
        self.ledger().create_account(request).await.map(Response::into_inner)
    }

    pub async fn open_all(&self, accounts: &[(&str, &str, &str)]) {
        for &(id, currency, balance) in accounts {
            self.create(id, currency).await.unwrap();
            if balance != "0" {
                self.deposit(&fresh(), id, balance).await.unwrap();
            }
        }
    }

    pub async fn deposit(&self, request_id: &str, id: &str, amount: &str) -> Answer {
        self.ledger().deposit(funds(request_id, id, amount)).await.map(Response::into_inner)
    }

    pub async fn withdraw(&self, request_id: &str, id: &str, amount: &str) -> Answer {
        self.ledger().withdraw(funds(request_id, id, amount)).await.map(Response::into_inner)
    }

    pub async fn send(&self, request: TransferRequest) -> Answer {
        self.ledger().transfer(request).await.map(Response::into_inner)
    }

    pub async fn batch(&self, transfers: Vec<TransferRequest>) -> Answer<Vec<TransferResult>> {
        let request = TransferBatchRequest { transfers, atomic: None };
        Ok(self.ledger().transfer_batch(request).await?.into_inner().results)
    }

    pub async fn atomic(&self, transfers: Vec<TransferRequest>) -> Answer<Vec<Receipt>> {
        let request = TransferBatchRequest { transfers, atomic: Some(true) };
        let results = self.ledger().transfer_batch(request).await?.into_inner().results;
        Ok(results.into_iter().map(|result| result.receipt.unwrap()).collect())
    }

    pub async fn capture(&self, request_id: &str, id: &str, amount: Option<&str>) -> Answer {
        self.ledger().capture(capture(request_id, id, amount)).await.map(Response::into_inner)
    }

    pub async fn release(&self, request_id: &str, id: &str) -> Answer {
        self.ledger().release(release(request_id, id)).await.map(Response::into_inner)
    }

    pub async fn pending(&self, id: &str) -> PendingTransfer {
        self.ledger().get_pending_transfer(RecordId { id: id.into() }).await.unwrap().into_inner()
    }

    pub async fn reverse(&self, request_id: &str, transaction_id: &str) -> Answer {
        let (request_id, transaction_id) = (request_id.into(), transaction_id.into());
        let request = ReverseRequest { request_id, transaction_id, message: None };
        self.ledger().reverse(request).await.map(Response::into_inner)
    }

    pub async fn account(&self, id: &str, currency: Option<&str>) -> Answer<Account> {
        let request =
            GetAccountRequest { id: id.into(), currency: currency.map(Into::into), as_of: None };
        self.ledger().get_account(request).await.map(Response::into_inner)
    }

    pub async fn balance(&self, id: &str) -> String {
        self.account(id, None).await.unwrap().balance
    }

    /// The balance, and what of it is available.
    pub async fn funds(&self, id: &str) -> [String; 2] {
        let account = self.account(id, None).await.unwrap();
        [account.balance, account.available.unwrap()]
    }

    /// All pages, from the request's cursor on.
    pub async fn pages(&self, mut request: ListHistoryRequest) -> Vec<Transaction> {
        let mut lines = Vec::new();
        loop {
            let page = self.ledger().list_history(request.clone()).await.unwrap().into_inner();
            lines.extend(page.data);
            request.cursor = page.next_cursor;
            if request.cursor.is_none() {
                return lines;
            }
        }
    }

    pub async fn history(&self, id: &str) -> Vec<Transaction> {
        self.pages(history_of(id)).await
    }

    pub async fn put_rates(
        &self,
        base: &str,
        rates: &[(&str, &str)],
        as_of: Option<String>,
    ) -> Answer<Rates> {
        let rates = rates.iter().map(|&(code, rate)| (code.into(), rate.into())).collect();
        let request = PutRatesRequest { base: base.into(), rates, as_of };
        self.conversion().put_rates(request).await.map(Response::into_inner)
    }

    pub async fn rates(&self) -> Rates {
        self.conversion().get_rates(Empty {}).await.unwrap().into_inner()
    }

    pub async fn quote(&self, from: &str, to: &str, amount: &str) -> Answer<Quote> {
        let (sender_id, recipient_id, amount) = (from.into(), to.into(), amount.into());
        let request = CreateQuoteRequest { sender_id, recipient_id, amount };
        self.conversion().create_quote(request).await.map(Response::into_inner)
    }

    pub async fn pay(&self, request_id: &str, quote_id: &str) -> Answer {
        let (request_id, quote_id) = (request_id.into(), quote_id.into());
        let request = PayQuoteRequest { request_id, quote_id, message: None };
        self.conversion().pay_quote(request).await.map(Response::into_inner)
    }

    /// The key and code of each posting that was refused.
    pub async fn post(&self, postings: Vec<Posting>) -> Vec<String> {
        let response = self.postings().post(PostingList { postings }).await.unwrap().into_inner();
        response.refused.iter().map(|refused| format!("{} {}", refused.key, refused.code)).collect()
    }

    pub async fn failed_checks(&self) -> Vec<Check> {
        let checks = self.postings().verify_ledger(Empty {}).await.unwrap().into_inner().checks;
        assert!(!checks.is_empty());
        checks.into_iter().filter(|check| !check.ok).collect()
    }

    pub async fn assert_sound(&self) {
        assert_eq!(self.failed_checks().await, []);
    }

    pub async fn until_a_lock_is_awaited(&self) {
        eventually("the writer to wait for the lock", async || {
            let waiting = "select from pg_stat_activity
                           where datname = current_database() and wait_event_type = 'Lock'";
            sqlx::query(waiting).fetch_optional(&self.database.pool).await.unwrap()
        })
        .await;
    }

    pub async fn sql(&self, statement: &str) {
        let statement = sqlx::raw_sql(sqlx::AssertSqlSafe(statement));
        statement.execute(&self.database.pool).await.unwrap();
    }
}

pub fn fresh() -> String {
    Uuid::new_v4().to_string()
}

/// In SGD.
pub fn transfer(request_id: &str, from: &str, to: &str, amount: &str) -> TransferRequest {
    TransferRequest {
        request_id: request_id.into(),
        sender_id: from.into(),
        recipient_id: to.into(),
        amount: amount.into(),
        currency: "SGD".into(),
        ..TransferRequest::default()
    }
}

/// A pending transfer in SGD.
pub fn hold(request_id: &str, from: &str, to: &str, amount: &str) -> TransferRequest {
    TransferRequest { pending: Some(true), ..transfer(request_id, from, to, amount) }
}

pub fn capture(request_id: &str, id: &str, amount: Option<&str>) -> CaptureRequest {
    let amount = amount.map(Into::into);
    CaptureRequest { request_id: request_id.into(), transaction_id: id.into(), amount }
}

pub fn release(request_id: &str, id: &str) -> ReleaseRequest {
    ReleaseRequest { request_id: request_id.into(), transaction_id: id.into() }
}

pub fn funds(request_id: &str, id: &str, amount: &str) -> FundsRequest {
    let (request_id, account_id, amount) = (request_id.into(), id.into(), amount.into());
    FundsRequest { request_id, account_id, amount, ..Default::default() }
}

pub fn history_of(id: &str) -> ListHistoryRequest {
    ListHistoryRequest { account_id: id.into(), ..Default::default() }
}

/// In EUR. An account may be followed by `#` and a category.
pub fn posting(key: &str, legs: &[(&str, i64)]) -> Posting {
    let leg = |&(name, change): &(&str, i64)| {
        let (account, category) = name.split_once('#').unwrap_or((name, ""));
        Leg { account_id: account.into(), category: category.into(), change }
    };
    Posting {
        key: key.into(),
        kind: "disbursement".into(),
        effective_date: "2024-01-31".into(),
        actor: "schedule".into(),
        currency: "EUR".into(),
        message: format!("for {key}"),
        legs: legs.iter().map(leg).collect(),
    }
}

#[track_caller]
pub fn booked(answer: Answer) -> Transaction {
    answer.unwrap().transaction.unwrap()
}

/// The HTTP status that the refusal stands for, and its code.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(answer: Answer<T>) -> String {
    let refusal = refusal(answer);
    let status = match refusal.kind {
        Code::InvalidArgument => 400,
        Code::Unauthenticated => 401,
        Code::PermissionDenied => 403,
        Code::NotFound => 404,
        Code::AlreadyExists => 409,
        Code::FailedPrecondition => 422,
        Code::ResourceExhausted => 429,
        Code::Unavailable => 503,
        _ => 500,
    };
    format!("{status} {}", refusal.code)
}

pub fn code_of(result: &TransferResult) -> &str {
    result.refusal.as_ref().map_or("ok", |refusal| &refusal.code)
}

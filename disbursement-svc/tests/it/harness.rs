//! A real disbursement-svc on a database of its own, and short ways to talk to it.

use jiff::civil::Date;
use local::free_address;
use money::{Currency, Money, Number};
use platform::{
    grpc::Upstream,
    identity::{IMPORT_SVC, Role},
};
use proto::{
    common::RecordId,
    disbursement::{
        disbursements_client::DisbursementsClient, intake_client::IntakeClient,
        intake_request::Part, merchants_client::MerchantsClient, orders_client::OrdersClient,
        runs_client::RunsClient, *,
    },
};
use testkit::{Database, ServiceProcess};
use tonic::{Response, Status};

pub struct Office {
    pub database: Database,
    pub process: ServiceProcess,
}

pub type Answer<T> = Result<T, Status>;

#[derive(Debug, PartialEq)]
pub struct Taken {
    /// Accepted, duplicates and rejected.
    pub counts: (u64, u64, u64),
    pub notes: Vec<RowNote>,
}

impl Taken {
    pub fn codes(&self) -> Vec<(u32, &str)> {
        self.notes.iter().map(|note| (note.line, note.code.as_str())).collect()
    }
}

pub fn id(id: &str) -> RecordId {
    RecordId { id: id.to_owned() }
}

pub fn cents(amount: &str) -> i64 {
    Money::parse(amount, Currency::EUR).unwrap().minor()
}

#[track_caller]
pub fn code<T: std::fmt::Debug>(answer: Answer<T>) -> String {
    testkit::refusal(answer).code.into()
}

/// An admin's file, under a new import id.
pub fn header(kind: &str) -> IntakeHeader {
    IntakeHeader {
        import_id: uuid::Uuid::new_v4().to_string(),
        kind: kind.to_owned(),
        actor_role: "admin".to_owned(),
        actor: "head office".to_owned(),
        ..IntakeHeader::default()
    }
}

/// Each row is `id merchant amount date`, with `-` for no id. The first is on line 2.
pub fn order_rows(rows: &[impl AsRef<str>]) -> Vec<Part> {
    let mut parts = Vec::new();
    for (first_line, rows) in (2..).step_by(5000).zip(rows.chunks(5000)) {
        let mut part = OrderRows::default();
        for (line, row) in (first_line..).zip(rows) {
            let cells: Vec<&str> = row.as_ref().split(' ').collect();
            let (id, amount) = (cells[0].trim_matches('-'), cells[2].parse::<Number>().unwrap());
            part.lines.push(line);
            part.ids.push_str(id);
            part.id_lengths.push(id.len() as u32);
            let source = OrderSource {
                merchant_reference: cells[1].to_owned(),
                currencies: cells.get(4).copied().unwrap_or_default().to_owned(),
            };
            if part.sources.last() != Some(&source) {
                part.sources.push(source);
            }
            part.source_indexes.push(part.sources.len() as u32 - 1);
            part.amount_digits.push(amount.digits());
            part.amount_scales.push(amount.scale());
            part.days.push(rules::calendar::unix_day(cells[3].parse::<Date>().unwrap()));
        }
        parts.push(Part::Orders(part));
    }
    parts
}

/// `terms` is `reference live_on frequency minimum`, and then perhaps the fee mode.
pub fn new_merchant(terms: &str) -> CreateMerchantRequest {
    let cells: Vec<String> = terms.split(' ').map(str::to_owned).collect();
    CreateMerchantRequest {
        reference: cells[0].clone(),
        live_on: cells[1].clone(),
        disbursement_frequency: cells[2].clone(),
        minimum_monthly_fee: cells[3].clone(),
        minimum_fee_mode: cells.get(4).cloned(),
        ..CreateMerchantRequest::default()
    }
}

pub fn new_plan(merchant: Option<&str>, from: &str, tiers: &[(&str, &str)]) -> CreatePlanRequest {
    let tier =
        |&(from, rate): &(&str, &str)| Tier { from: from.into(), rate: rate.into(), fixed: None };
    CreatePlanRequest {
        merchant_reference: merchant.map(str::to_owned),
        effective_from: from.to_owned(),
        tiers: tiers.iter().map(tier).collect(),
        ..CreatePlanRequest::default()
    }
}

/// A change to the merchant `shop` that changes nothing yet.
pub fn no_change() -> UpdateMerchantRequest {
    UpdateMerchantRequest { reference: "shop".to_owned(), ..Default::default() }
}

pub fn undo(id: &str, date: impl ToString) -> CorrectionRequest {
    let reason = "entered by mistake".to_owned();
    CorrectionRequest { id: id.to_owned(), reason, date: Some(date.to_string()) }
}

pub fn backfill(through: impl ToString) -> StartRunRequest {
    StartRunRequest { through: through.to_string(), backfill: Some(true), ..Default::default() }
}

fn four_cells(row: &str) -> [String; 4] {
    row.split(' ').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap()
}

impl Office {
    /// Each merchant is as for `new_merchant`. No ledger listens, so postings stay queued.
    pub async fn with(merchants: &[&str]) -> Self {
        let (database, ledger) = (Database::new().await, free_address().unwrap().to_string());
        let env = [("REMIT_PAYMENT_ADDRESS", ledger.as_str()), ("REMIT_NO_SCHEDULE", "true")];
        let program = [env!("CARGO_BIN_EXE_disbursement-svc")];
        let process = ServiceProcess::start(&program, &database, &env).await;
        let office = Self { database, process };
        for terms in merchants {
            office.merchants().create_merchant(new_merchant(terms)).await.unwrap();
        }
        office
    }

    pub fn admin(&self) -> Upstream {
        self.process.as_caller(Role::Admin, "head office")
    }

    pub fn merchants(&self) -> MerchantsClient<Upstream> {
        MerchantsClient::new(self.admin())
    }

    pub fn intake(&self) -> IntakeClient<Upstream> {
        IntakeClient::new(self.process.as_caller(Role::Service, IMPORT_SVC))
    }

    /// Sends exactly these parts.
    pub async fn send(&self, parts: Vec<Part>) -> Answer<Taken> {
        let requests = parts.into_iter().map(|part| IntakeRequest { part: Some(part) });
        let mut answers = self.intake().take_rows(tokio_stream::iter(requests)).await?.into_inner();
        let mut notes = Vec::new();
        loop {
            let answer = answers.message().await?.expect("the totals come last");
            notes.extend(answer.notes);
            if let Some(IntakeTotals { accepted, duplicates, rejected }) = answer.totals {
                return Ok(Taken { counts: (accepted, duplicates, rejected), notes });
            }
        }
    }

    pub async fn take(&self, header: &IntakeHeader, mut parts: Vec<Part>) -> Taken {
        parts.insert(0, Part::Header(header.clone()));
        parts.push(Part::End(Default::default()));
        self.send(parts).await.unwrap()
    }

    pub async fn import(&self, orders: &[impl AsRef<str>]) -> Taken {
        self.take(&header("orders"), order_rows(orders)).await
    }

    pub async fn void(&self, header: &IntakeHeader) -> Answer<()> {
        self.intake().void_orders(id(&header.import_id)).await.map(drop)
    }

    /// `row` is `id merchant amount date`.
    pub async fn order(&self, row: &str) -> Answer<OrderReceipt> {
        let [id, merchant_reference, amount, created_at] = four_cells(row);
        let order =
            CreateOrderRequest { id, merchant_reference, amount, created_at, currency: None };
        OrdersClient::new(self.admin()).create_order(order).await.map(Response::into_inner)
    }

    pub async fn get_order(&self, order_id: &str) -> Answer<Order> {
        OrdersClient::new(self.admin()).get_order(id(order_id)).await.map(Response::into_inner)
    }

    /// `row` is `id order amount date`.
    pub async fn refund(&self, row: &str) -> Answer<RefundReceipt> {
        let [id, order_id, amount, created_at] = four_cells(row);
        let refund = CreateRefundRequest { id, order_id, amount, created_at };
        OrdersClient::new(self.admin()).create_refund(refund).await.map(Response::into_inner)
    }

    pub fn sales(&self) -> OrdersClient<Upstream> {
        OrdersClient::new(self.admin())
    }

    /// `row` is `id merchant kind amount date`, and then perhaps an order.
    pub async fn adjust(&self, row: &str) -> Answer<AdjustmentReceipt> {
        let cells: Vec<String> = row.split(' ').map(str::to_owned).collect();
        let adjustment = CreateAdjustmentRequest {
            id: cells[0].clone(),
            merchant_reference: cells[1].clone(),
            kind: cells[2].clone(),
            amount: cells[3].clone(),
            date: Some(cells[4].clone()),
            order_id: cells.get(5).cloned(),
            reason: "agreed by phone".to_owned(),
            currency: None,
        };
        self.sales().create_adjustment(adjustment).await.map(Response::into_inner)
    }

    pub async fn cancel(&self, order_id: &str, date: impl ToString) -> Answer<Order> {
        self.sales().cancel_order(undo(order_id, date)).await.map(Response::into_inner)
    }

    pub async fn change(&self, change: UpdateMerchantRequest) -> Answer<Merchant> {
        self.merchants().update_merchant(change).await.map(Response::into_inner)
    }

    pub async fn balance(&self, merchant: &str) -> MerchantBalance {
        self.merchants().get_balance(id(merchant)).await.unwrap().into_inner()
    }

    /// The name and detail of each failing check, of those that need no ledger.
    pub async fn faults(&self) -> Vec<(String, String)> {
        let checks = disbursement_svc::verify::own_rows(&self.database.pool).await.unwrap();
        checks
            .into_iter()
            .filter(|check| !check.ok)
            .map(|check| (check.name, check.detail))
            .collect()
    }

    pub async fn start_run(&self, request: StartRunRequest) -> Answer<Run> {
        RunsClient::new(self.admin()).start_run(request).await.map(Response::into_inner)
    }

    pub async fn run(&self, through: impl ToString) -> Run {
        let run = self.start_run(backfill(through)).await.unwrap();
        assert_eq!(run.status, "completed", "{run:?}");
        run
    }

    /// Everyone's, or one merchant's, read in small pages.
    pub async fn disbursements(&self, merchant: Option<&str>) -> Vec<Disbursement> {
        let merchant_reference = merchant.map(str::to_owned);
        let mut request =
            ListDisbursementsRequest { merchant_reference, limit: Some(7), ..Default::default() };
        let (mut client, mut all) = (DisbursementsClient::new(self.admin()), Vec::new());
        loop {
            let page = client.list_disbursements(request.clone()).await.unwrap().into_inner();
            all.extend(page.data);
            let Some(cursor) = page.next_cursor else { return all };
            request.cursor = Some(cursor);
        }
    }

    pub async fn statement(&self, reference: &str, page_size: u32) -> Vec<StatementLine> {
        let (reference, limit) = (reference.to_owned(), Some(page_size));
        let mut request = DisbursementPageRequest { reference, limit, cursor: None };
        let (mut client, mut lines) = (DisbursementsClient::new(self.admin()), Vec::new());
        loop {
            let page = client.get_statement(request.clone()).await.unwrap().into_inner();
            lines.extend(page.lines);
            let Some(cursor) = page.next_cursor else { return lines };
            request.cursor = Some(cursor);
        }
    }

    /// Each is `merchant month amount`.
    pub async fn monthly_fees(&self) -> Vec<String> {
        let request = ListMonthlyFeesRequest { limit: Some(1000), ..Default::default() };
        let fees = DisbursementsClient::new(self.admin()).list_monthly_fees(request).await.unwrap();
        let show = |f: &MonthlyFee| format!("{} {} {}", f.merchant_reference, f.month, f.amount);
        fees.get_ref().data.iter().map(show).collect()
    }

    pub async fn count(&self, query: &'static str) -> i64 {
        sqlx::query_scalar(query).fetch_one(&self.database.pool).await.unwrap()
    }

    /// Waits until that many of the service's sessions wait for a lock.
    pub async fn until_blocked(&self, sessions: i64) {
        let blocked = "select count(*) from pg_stat_activity
                       where datname = current_database() and wait_event_type = 'Lock'";
        let enough = async || (self.count(blocked).await >= sessions).then_some(());
        testkit::eventually("sessions to wait for a lock", enough).await;
    }

    /// A transaction that has run `lock`, and holds up the service until it ends.
    pub async fn gate(&self, lock: &'static str) -> sqlx::PgTransaction<'static> {
        let mut gate = self.database.pool.begin().await.unwrap();
        sqlx::query(lock).execute(&mut *gate).await.unwrap();
        gate
    }
}

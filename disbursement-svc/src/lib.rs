//! Merchants, their sales, the runs that pay them, and the bank files that follow.
//!
//! Each module uses only those that come before it here: `sealed`, `access`, `asked`, `database`,
//! `rejection`, `locks`, `ids`, `spellings`, `outbox`, `journal`, `merchants`, `plans`, `sales`, `payouts`, `bank`,
//! `books`, `approved`, `verify`, `webhooks`, `sign_in`, `mail`.

mod access;
mod approved;
mod asked;
pub mod bank;
mod books;
pub mod database;
mod ids;
pub mod journal;
mod locks;
mod mail;
mod merchants;
mod outbox;
pub mod payouts;
mod plans;
mod rejection;
pub mod sales;
pub mod sealed;
mod sign_in;
mod spellings;
pub mod verify;
pub mod webhooks;

use clap::builder::BoolishValueParser;
use jiff::civil::Time;
use platform::{
    events::{Events, WebhookSettings},
    grpc::Upstream,
    identity::{AUTH_SVC, DISBURSEMENT_SVC, IMPORT_SVC, PAYMENT_SVC},
    service::{Service, ServiceSettings},
};
use proto::disbursement::{
    accounting_server::AccountingServer, authored_sales_server::AuthoredSalesServer,
    bank_files_server::BankFilesServer, bank_intake_server::BankIntakeServer,
    bank_payments_server::BankPaymentsServer, bank_statements_server::BankStatementsServer,
    books_server::BooksServer, checklists_server::ChecklistsServer,
    disbursements_server::DisbursementsServer, external_payments_server::ExternalPaymentsServer,
    intake_server::IntakeServer, invoices_server::InvoicesServer,
    merchant_sign_in_server::MerchantSignInServer, merchants_server::MerchantsServer,
    orders_server::OrdersServer, paying_accounts_server::PayingAccountsServer,
    periods_server::PeriodsServer, reports_server::ReportsServer, runs_server::RunsServer,
    search_server::SearchServer, sign_in_links_server::SignInLinksServer,
    webhook_endpoints_server::WebhookEndpointsServer,
};
use tonic::service::Routes;

use crate::{
    approved::Approved,
    bank::Bank,
    books::{
        ReportsService,
        accounting::AccountingService,
        checklist::ChecklistService,
        invoices::InvoicesService,
        periods::{self, Closer},
        search::SearchService,
    },
    journal::Journal,
    mail::MailSettings,
    payouts::{
        grpc::{DisbursementsService, MerchantsService},
        runs::{Runner, worker},
        schedule::{self, DailyRun},
    },
    sales::{authored::AuthoredService, grpc::OrdersService, intake::IntakeService},
    sign_in::SignIn,
    verify::{BooksService, daily_digest::DailyDigest},
    webhooks::{Source, Webhooks, address::Reach},
};

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, clap::Parser)]
#[command(name = DISBURSEMENT_SVC, version)]
pub struct Settings {
    /// Where payment-svc listens: host:port, or several separated by commas
    #[arg(long, env = "REMIT_PAYMENT_ADDRESS")]
    pub payment_address: String,
    /// Where auth-svc listens. Without it, the daily digest and webhooks leave that service out,
    /// and there are no sign-in links
    #[arg(long, env = "REMIT_AUTH_ADDRESS")]
    pub auth_address: Option<String>,
    /// Where import-svc listens, for the same purpose
    #[arg(long, env = "REMIT_IMPORT_ADDRESS")]
    pub import_address: Option<String>,
    /// When the daily payout run starts, in UTC. It is overdue an hour later
    #[arg(long, env = "REMIT_RUN_AT", default_value = "07:00")]
    pub run_at: Time,
    /// Starts no run by itself
    #[arg(long, env = "REMIT_NO_SCHEDULE", value_parser = BoolishValueParser::new())]
    pub no_schedule: bool,
    /// How many transactions of a run this replica works on at once. Each takes a connection
    #[arg(long, env = "REMIT_RUN_WORKERS", default_value_t = 2,
          value_parser = clap::value_parser!(u8).range(1..=32))]
    pub run_workers: u8,
    /// Lets a webhook endpoint be at a private or loopback address
    #[arg(long, env = "REMIT_WEBHOOK_ALLOW_PRIVATE", value_parser = BoolishValueParser::new())]
    pub webhook_allow_private: bool,
    #[command(flatten)]
    pub webhook: WebhookSettings,
    #[command(flatten)]
    pub mail: MailSettings,
    #[command(flatten)]
    pub service: ServiceSettings,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(DISBURSEMENT_SVC, &settings.service.process, async |stopping| {
        let service = Service::start_sealing(
            DISBURSEMENT_SVC,
            &settings.service,
            &MIGRATIONS,
            sealed::TABLES,
            stopping,
        )
        .await?;
        let pool = service.pool.clone();
        database::plan_every_statement_anew(&pool);
        let events = Events::start(&service, &settings.webhook)?;
        let ledger = service.upstream(PAYMENT_SVC, &settings.payment_address);
        let optional = |name, address: &Option<String>| {
            address.as_deref().filter(|it| !it.is_empty()).map(|it| service.upstream(name, it))
        };
        let daily_digest = DailyDigest {
            pool: pool.clone(),
            own: service.chain.clone(),
            auth: optional(AUTH_SVC, &settings.auth_address),
            payment: ledger.clone(),
            import: optional(IMPORT_SVC, &settings.import_address),
        };
        let other_services =
            [daily_digest.auth.clone(), Some(ledger.clone()), daily_digest.import.clone()];
        let journal = Journal::new(pool.clone(), ledger);
        let runner = Runner::new(pool.clone(), events, journal.clone());
        let approvals = || service.approvals.clone();
        let bank =
            Bank { pool: pool.clone(), events, journal: journal.clone(), approvals: approvals() };
        let closer = Closer {
            pool: pool.clone(),
            events,
            journal: journal.clone(),
            verify: verify::before_close,
            own_chain: service.chain.clone(),
            other_services: other_services.into_iter().flatten().collect(),
        };
        let accounting = AccountingService { pool: pool.clone(), journal: journal.clone() };
        let invoices =
            InvoicesService { pool: pool.clone(), journal: journal.clone(), bank: bank.clone() };
        let daily_run = (!settings.no_schedule).then_some(DailyRun { run_at: settings.run_at });

        let webhooks = start_webhooks(&service, &settings)?;
        let sign_in =
            start_sign_in_and_mail(&service, &settings, daily_digest.auth.clone()).await?;
        service.spawn(journal::deliver_forever(journal.clone()));
        service.spawn(periods::finish_forever(closer.clone()));
        service.spawn(schedule::tick_forever(runner.clone(), daily_run));
        service.spawn(daily_digest.send_forever());
        for _ in 0..settings.run_workers {
            service.spawn(worker::work_forever(runner.clone()));
        }

        let approved = Approved { bank: bank.clone() };
        let routes = Routes::new(MerchantsServer::new(MerchantsService {
            pool: pool.clone(),
            events,
            approvals: approvals(),
        }))
        .add_service(OrdersServer::new(OrdersService {
            pool: pool.clone(),
            approvals: approvals(),
        }))
        .add_service(IntakeServer::new(IntakeService::new(pool.clone(), approvals())))
        .add_service(AuthoredSalesServer::new(AuthoredService { pool: pool.clone() }))
        .add_service(WebhookEndpointsServer::new(webhooks))
        .add_service(SignInLinksServer::new(sign_in.clone()))
        .add_service(MerchantSignInServer::new(sign_in))
        .add_service(RunsServer::new(runner))
        .add_service(DisbursementsServer::new(DisbursementsService { pool: pool.clone() }))
        .add_service(ReportsServer::new(ReportsService { pool: pool.clone(), daily_run }))
        .add_service(ChecklistsServer::new(ChecklistService { pool: pool.clone() }))
        .add_service(SearchServer::new(SearchService { pool: pool.clone() }))
        .add_service(PeriodsServer::new(closer))
        .add_service(AccountingServer::new(accounting))
        .add_service(BankFilesServer::new(bank.clone()))
        .add_service(BankPaymentsServer::new(bank.clone()))
        .add_service(PayingAccountsServer::new(bank.clone()))
        .add_service(ExternalPaymentsServer::new(bank.clone()))
        .add_service(BankStatementsServer::new(bank.clone()))
        .add_service(InvoicesServer::new(invoices))
        .add_service(BankIntakeServer::new(bank.clone()))
        .add_service(BooksServer::new(BooksService { pool, journal, bank }));
        service.applying_approvals_with(approved).serve(routes).await
    })
}

async fn start_sign_in_and_mail(
    service: &Service,
    settings: &Settings,
    auth: Option<Upstream>,
) -> anyhow::Result<SignIn> {
    let setup = settings.mail.setup()?;
    anyhow::ensure!(setup.is_none() || auth.is_some(), "REMIT_SMTP_URL needs REMIT_AUTH_ADDRESS");
    // A request can wait for approval in any of these three.
    let payment = service.upstream(PAYMENT_SVC, &settings.payment_address);
    let mut sources = vec![Source::Own, Source::Other(PAYMENT_SVC, payment)];
    sources.extend(auth.clone().map(|auth| Source::Other(AUTH_SVC, auth)));
    let sign_in = SignIn {
        pool: service.pool.clone(),
        approvals: service.approvals.clone(),
        auth,
        public_url: settings.mail.public_url()?,
        has_mail: setup.is_some(),
    };
    service.spawn(sign_in.clone().tidy_forever());
    mail::start(service, setup, sign_in.clone(), sources).await?;
    Ok(sign_in)
}

fn start_webhooks(service: &Service, settings: &Settings) -> platform::Result<Webhooks> {
    let mut others = Vec::new();
    for (name, address) in [
        (AUTH_SVC, settings.auth_address.as_ref()),
        (PAYMENT_SVC, Some(&settings.payment_address)),
        (IMPORT_SVC, settings.import_address.as_ref()),
    ] {
        match address.filter(|address| !address.is_empty()) {
            Some(address) => others.push((name, service.upstream(name, address))),
            None => tracing::warn!(of = name, "with no address, its events reach no endpoint"),
        }
    }
    let reach = if settings.webhook_allow_private { Reach::Anywhere } else { Reach::PublicOnly };
    Webhooks::start(service, settings.service.service_secret.clone(), reach, others)
}

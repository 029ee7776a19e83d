//! The ledger: accounts, transfers, conversion, the postings of disbursement-svc, and the journal.

pub mod account;
mod authored;
mod demo;
mod grpc;
mod history;
mod journal;
pub mod ledger;
mod pending;
mod posting;
mod quote;
pub mod rates;
pub mod rejection;
pub mod sealed;
mod transfer;
mod verify;

use std::time::Duration;

use clap::{builder::BoolishValueParser, value_parser};
use jiff::SignedDuration;
use platform::{
    identity::PAYMENT_SVC,
    secret::Secret,
    service::{Service, ServiceSettings},
};
use proto::payment::{
    authored_transactions_server::AuthoredTransactionsServer,
    closed_months_server::ClosedMonthsServer, conversion_server::ConversionServer,
    journal_server::JournalServer, ledger_server::LedgerServer, postings_server::PostingsServer,
};
use tonic::service::Routes;

use crate::{
    grpc::{AuthoredApi, ClosedMonthsApi, ConversionApi, JournalApi, LedgerApi, PostingsApi},
    journal::approval::Approved,
    ledger::Writer,
    quote::Terms,
    rates::{feed::Feed, rules::Spread},
};

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, clap::Parser)]
#[command(name = PAYMENT_SVC, version)]
pub struct Settings {
    #[command(flatten)]
    pub service: ServiceSettings,
    /// Adds, once, account 1 with 1000 SGD and account 2 with 0 SGD
    #[arg(long, env = "REMIT_DEMO", value_parser = BoolishValueParser::new())]
    pub demo: bool,
    /// The most transfers that may wait to be booked. More are told to try again
    #[arg(long, env = "REMIT_LEDGER_QUEUE", default_value_t = 65_536,
          value_parser = value_parser!(u32).range(1000..=10_000_000))]
    pub ledger_queue: u32,
    /// The share of each conversion that is kept as revenue: 0.005 is 0.5%
    #[arg(long, env = "REMIT_SPREAD", default_value = "0")]
    pub spread: Spread,
    /// How long a quote can be paid
    #[arg(long, env = "REMIT_QUOTE_SECONDS", default_value_t = 60,
          value_parser = value_parser!(u32).range(1..))]
    pub quote_seconds: u32,
    /// A rate older than this is not quoted. The default is six days
    #[arg(long, env = "REMIT_RATE_MAX_AGE_SECONDS", default_value_t = 6 * 24 * 3600,
          value_parser = value_parser!(u32).range(1..))]
    pub rate_max_age_seconds: u32,
    /// Where to fetch rates in the ECB's XML format. Without it, rates come by API alone
    #[arg(long, env = "REMIT_RATE_FEED_URL", hide_env_values = true)]
    pub rate_feed_url: Option<Secret>,
    /// How often the feed is fetched
    #[arg(long, env = "REMIT_RATE_FEED_SECONDS", default_value_t = 3600,
          value_parser = value_parser!(u32).range(1..))]
    pub rate_feed_seconds: u32,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(PAYMENT_SVC, &settings.service.process, async |stopping| {
        let service = Service::start_sealing(
            PAYMENT_SVC,
            &settings.service,
            &MIGRATIONS,
            sealed::TABLES,
            stopping,
        )
        .await?;
        let pool = || service.pool.clone();
        let terms = Terms {
            spread: settings.spread,
            lifetime: SignedDuration::from_secs(settings.quote_seconds.into()),
            max_rate_age: SignedDuration::from_secs(settings.rate_max_age_seconds.into()),
        };
        let feed_url = settings.rate_feed_url.as_ref().filter(|url| !url.expose().is_empty());
        if let Some(url) = feed_url {
            let every = Duration::from_secs(settings.rate_feed_seconds.into());
            service.spawn(Feed::new(pool(), url, terms.max_rate_age)?.poll(every));
        }
        // Postings have a writer of their own, so that no transfer queues behind a payout run.
        let writer = Writer::start(&service, settings.ledger_queue);
        let postings_writer = Writer::start(&service, posting::QUEUE);
        if settings.demo {
            demo::add_accounts(&service.pool, &writer).await?;
        }
        service.spawn(pending::expire_forever(pool(), writer.clone()));

        let has_feed = feed_url.is_some();
        let conversion = ConversionApi { pool: pool(), writer: writer.clone(), terms, has_feed };
        let ledger = LedgerApi { pool: pool(), writer, passes: service.passes.clone() };
        let approvals = service.approvals.clone();
        let approved = Approved { pool: pool() };
        let journal = JournalApi { pool: pool(), writer: postings_writer.clone(), approvals };
        let postings = PostingsApi { pool: pool(), writer: postings_writer };
        let routes = Routes::new(LedgerServer::new(ledger))
            .add_service(AuthoredTransactionsServer::new(AuthoredApi { pool: pool() }))
            .add_service(ConversionServer::new(conversion))
            .add_service(JournalServer::new(journal))
            .add_service(ClosedMonthsServer::new(ClosedMonthsApi { pool: pool() }))
            .add_service(PostingsServer::new(postings));
        service.applying_approvals_with(approved).serve(routes).await
    })
}

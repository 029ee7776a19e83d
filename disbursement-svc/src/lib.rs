//! Merchants, their orders and refunds, the runs that pay them, and the bank files that follow.

pub mod app;
pub mod bank;
pub mod calendar;
mod choice;
pub mod disbursement;
mod grpc;
pub mod intake;
pub mod lock;
pub mod lot;
pub mod merchant;
pub mod order;
pub mod outbox;
mod overview;
pub mod plan;
mod refund;
pub mod rejection;
mod report;
pub mod run;
pub mod schedule;
mod verify;

use clap::builder::BoolishValueParser;
use jiff::civil::Time;
use platform::{
    events::{Events, WebhookSettings},
    identity::{DISBURSEMENT_SVC, PAYMENT_SVC},
    service::{Service, ServiceSettings},
};

use crate::{app::App, schedule::Schedule};

pub static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

#[derive(Debug, clap::Parser)]
#[command(name = DISBURSEMENT_SVC, version)]
pub struct Settings {
    /// Where payment-svc listens: host:port, or several separated by commas
    #[arg(long, env = "REMIT_PAYMENT_ADDRESS")]
    pub payment_address: String,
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
    #[command(flatten)]
    pub webhook: WebhookSettings,
    #[command(flatten)]
    pub service: ServiceSettings,
}

pub fn run(settings: Settings) -> anyhow::Result<()> {
    platform::process::run(DISBURSEMENT_SVC, &settings.service.process, async |stopping| {
        let service =
            Service::start(DISBURSEMENT_SVC, &settings.service, &MIGRATIONS, stopping).await?;
        let app = App::new(
            service.pool.clone(),
            service.upstream(PAYMENT_SVC, &settings.payment_address),
            Events::start(&service, &settings.webhook)?,
            (!settings.no_schedule).then_some(Schedule { run_at: settings.run_at }),
        );
        service.spawn(outbox::deliver_forever(app.clone()));
        service.spawn(schedule::tick_forever(app.clone()));
        for _ in 0..settings.run_workers {
            service.spawn(run::worker::work_forever(app.clone()));
        }
        let routes = grpc::routes(&app);
        service.serve(routes).await
    })
}

//! A gRPC service over its own database: start, background work, health and draining.

mod middleware;
mod reflection;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use futures::future::BoxFuture;
use middleware::Middleware;
use proto::common::{
    approvals_server::ApprovalsServer, audit_log_server::AuditLogServer,
    event_log_server::EventLogServer, seals_server::SealsServer,
};
use sqlx::{PgPool, migrate::Migrator};
use tokio_util::sync::CancellationToken;
use tonic::{
    service::Routes,
    transport::{Server, server::TcpIncoming},
};
use tonic_health::{ServingStatus, server::HealthReporter};

use crate::{
    approvals::{Applier, Approvals, Inbox, Kinds},
    audit, db, events,
    grpc::{self, MAX_STREAMS, Upstream},
    health,
    identity::{Caller, Passes, PublicPassKey},
    process::{DRAIN_TIMEOUT, ProcessSettings},
    seals::{self, Chain, Key, Sealing, Table},
    secret::Secret,
};

#[derive(Debug, Clone, clap::Args)]
pub struct ServiceSettings {
    /// The address to serve gRPC on
    #[arg(long, env = "REMIT_LISTEN", default_value = "127.0.0.1:50051")]
    pub listen: SocketAddr,
    /// This service's own database. Add ?sslmode=verify-full&sslrootcert=FILE for TLS
    #[arg(long, env = "REMIT_DATABASE_URL", hide_env_values = true)]
    pub database_url: Secret,
    /// The most database connections that requests and background work share
    #[arg(long, env = "REMIT_DATABASE_CONNECTIONS", default_value_t = 16,
          value_parser = clap::value_parser!(u32).range(8..))]
    pub database_connections: u32,
    /// Signs identities between the four services, which share it. 32 characters or more
    #[arg(long, env = "REMIT_SERVICE_SECRET", hide_env_values = true)]
    pub service_secret: Secret,
    /// The public half of auth-svc's REMIT_PASS_PRIVATE_KEY. With it, only auth-svc can vouch for
    /// a person
    #[arg(long, env = "REMIT_PASS_PUBLIC_KEY")]
    pub pass_public_key: Option<String>,
    /// What needs a second person, separated by commas: bank_files, bank_details, adjustments,
    /// external_payments, plans, releases, journal, keys
    #[arg(long, env = "REMIT_APPROVALS")]
    pub approvals: Option<Kinds>,
    #[command(flatten)]
    pub process: ProcessSettings,
}

impl ServiceSettings {
    pub fn public_pass_key(&self) -> crate::Result<Option<PublicPassKey>> {
        let setting = self.pass_public_key.as_deref().filter(|key| !key.is_empty());
        setting.map(PublicPassKey::parse).transpose()
    }
}

pub struct Service {
    pub pool: PgPool,
    pub passes: Passes,
    pub approvals: Approvals,
    /// Cancelled when draining starts. Work that should not outlast its replica's notice watches it.
    pub stopping: CancellationToken,
    pub chain: Chain,
    name: &'static str,
    settings: ServiceSettings,
    applier: Option<Arc<dyn Applier>>,
}

impl Service {
    /// Brings the database up to date, for a service with no tables of its own to seal.
    pub fn start<'a>(
        name: &'static str,
        settings: &'a ServiceSettings,
        migrations: &'a Migrator,
        stopping: CancellationToken,
    ) -> BoxFuture<'a, anyhow::Result<Self>> {
        Self::start_sealing(name, settings, migrations, &[], stopping)
    }

    /// Brings the database up to date, and from then on records each write to `own_tables`.
    pub fn start_sealing<'a>(
        name: &'static str,
        settings: &'a ServiceSettings,
        migrations: &'a Migrator,
        own_tables: &'static [Table],
        stopping: CancellationToken,
    ) -> BoxFuture<'a, anyhow::Result<Self>> {
        Box::pin(async move {
            let passes = match settings.public_pass_key()? {
                Some(key) => Passes::with_public_key(&settings.service_secret, &key)?,
                None => Passes::new(&settings.service_secret)?,
            };
            let url = settings.database_url.expose();
            let sealing = Sealing { key: Key::new(&settings.service_secret), own_tables };
            let migration = db::migrate_and_seal(url, migrations, Some(&sealing));
            let migrated = stopping.run_until_cancelled(migration).await;
            migrated.context("stopped while waiting for the database")??;
            let pool =
                db::pool_with_key(url, settings.database_connections, Some(sealing.key.clone()))?;
            let chain = Chain::new(name, pool.clone(), sealing);
            let required = settings.approvals.unwrap_or_default();
            let approvals = Approvals::new(name, pool.clone(), required);
            let settings = settings.clone();
            Ok(Self { pool, passes, approvals, stopping, chain, name, settings, applier: None })
        })
    }

    /// Names what does the work of this service's requests, once they are approved.
    pub fn applying_approvals_with(self, applier: impl Applier + 'static) -> Self {
        Self { applier: Some(Arc::new(applier)), ..self }
    }

    /// A way to call another service at `host:port`, under this one's own identity.
    pub fn upstream(&self, name: &'static str, address: &str) -> Upstream {
        Upstream::new(name, address).calling_as(Caller::service(self.name), self.passes.clone())
    }

    /// Runs background work for as long as the process serves. It is then dropped wherever it is,
    /// which it must survive anyway. If it panics the process stops, to be restarted whole.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.spawn_boxed(Box::pin(work));
    }

    fn spawn_boxed(&self, work: BoxFuture<'static, ()>) {
        let task = tokio::spawn(work);
        let stopping = self.stopping.clone();
        tokio::spawn(async move {
            if task.await.is_err() {
                stopping.cancel();
            }
        });
    }

    /// Serves `routes`, with health, reflection, audit log and events, until stopped and drained.
    pub fn serve(self, routes: Routes) -> BoxFuture<'static, anyhow::Result<()>> {
        Box::pin(self.serve_until_stopped(routes))
    }

    async fn serve_until_stopped(self, routes: Routes) -> anyhow::Result<()> {
        let (reporter, health_service) = tonic_health::server::health_reporter();
        self.spawn(watch_database(self.pool.clone(), reporter, self.stopping.clone()));
        self.spawn(seals::seal_forever(self.pool.clone()));
        self.spawn(events::tidy_forever(self.pool.clone()));
        let event_log = events::Log { pool: self.pool.clone(), stopping: self.stopping.clone() };
        let inbox = Inbox { approvals: self.approvals, applier: self.applier };
        let audit_log = audit::Log { service: self.name, pool: self.pool };
        let routes = reflection::add_to(routes, self.name)?
            .add_service(health_service)
            .add_service(SealsServer::new(self.chain))
            .add_service(EventLogServer::new(event_log))
            .add_service(ApprovalsServer::new(inbox))
            .add_service(AuditLogServer::new(audit_log));

        let address = self.settings.listen;
        let incoming =
            TcpIncoming::bind(address).with_context(|| format!("listen on {address}"))?;
        tracing::info!(%address, "serving");
        let server = Server::builder()
            .http2_keepalive_interval(Some(grpc::PING_EVERY))
            .http2_keepalive_timeout(Some(grpc::PING_TIMEOUT))
            .initial_connection_window_size(grpc::CONNECTION_WINDOW)
            .max_concurrent_streams(MAX_STREAMS)
            // Callers that give up on a slow call reset it, which is no attack.
            .http2_max_pending_accept_reset_streams(Some(MAX_STREAMS as usize))
            .layer(tower::layer::layer_fn(|inner| Middleware::new(inner, self.passes.clone())))
            .add_routes(routes)
            .serve_with_incoming_shutdown(
                incoming.with_nodelay(Some(true)),
                self.stopping.cancelled(),
            );
        let overdue = async {
            self.stopping.cancelled().await;
            tokio::time::sleep(DRAIN_TIMEOUT).await;
        };
        tokio::select! {
            served = server => served?,
            () = overdue => tracing::warn!("calls were still in flight after the drain timeout"),
        }
        tracing::info!("stopped");
        Ok(())
    }
}

async fn watch_database(pool: PgPool, reporter: HealthReporter, stopping: CancellationToken) {
    let report = |answers| {
        let status = if answers { ServingStatus::Serving } else { ServingStatus::NotServing };
        reporter.set_service_status("", status)
    };
    tokio::select! {
        () = health::watch(&pool, health::CHECK_EVERY, report) => {
            tracing::error!("a database connection hangs; stopping, to be restarted");
        }
        error = db::until_too_new(&pool) => tracing::error!(%error, "stopping"),
    }
    stopping.cancel();
}

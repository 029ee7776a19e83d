//! `remit serve` and `remit probe`: one of the five programs, as a container or `remit up` runs it.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use anyhow::ensure;
use local::gateway_url;
use platform::grpc::Upstream;

const PROBE_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Debug, clap::Subcommand)]
pub enum Program {
    /// The HTTP API and the console
    Gateway(gateway::Settings),
    /// Keys and tokens
    AuthSvc(auth_svc::Settings),
    /// The ledger, rates and quotes
    PaymentSvc(payment_svc::Settings),
    /// Merchants, orders, payout runs and bank files
    DisbursementSvc(disbursement_svc::Settings),
    /// File imports, collections and the forecast
    ImportSvc(import_svc::Settings),
}

impl Program {
    /// Builds its own runtime, so call it outside of one.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Gateway(settings) => gateway::run(settings),
            Self::AuthSvc(settings) => auth_svc::run(settings),
            Self::PaymentSvc(settings) => payment_svc::run(settings),
            Self::DisbursementSvc(settings) => disbursement_svc::run(settings),
            Self::ImportSvc(settings) => import_svc::run(settings),
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct ProbeArgs {
    /// The address that the program listens on
    #[arg(long, env = "REMIT_LISTEN")]
    listen: SocketAddr,
    /// Asks a gateway's /readyz, rather than a service's gRPC health
    #[arg(long)]
    gateway: bool,
    /// Set where the gateway serves HTTPS
    #[arg(long, env = "REMIT_TLS_CERT")]
    tls_cert: Option<String>,
}

impl ProbeArgs {
    pub async fn run(mut self) -> anyhow::Result<()> {
        if self.listen.ip().is_unspecified() {
            self.listen.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let address = self.listen;
        if !self.gateway {
            let healthy = Upstream::new("service", &address.to_string()).is_healthy().await;
            ensure!(healthy, "the service on {address}, or its database, is not answering");
            return Ok(());
        }
        platform::process::use_ring_for_tls();
        // The certificate is for the public name, and a probe sends no secret.
        let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
        let url = format!("{}/readyz", gateway_url(address, self.tls_cert.as_deref()));
        client.timeout(PROBE_TIMEOUT).build()?.get(url).send().await?.error_for_status()?;
        Ok(())
    }
}

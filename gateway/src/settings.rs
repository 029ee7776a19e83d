use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

use platform::process::ProcessSettings;

#[derive(Debug, clap::Parser)]
#[command(name = "gateway", version, about = "Serves the HTTP API and the console")]
pub struct Settings {
    /// The address to serve HTTP on
    #[arg(long, env = "REMIT_LISTEN", default_value = "127.0.0.1:9000")]
    pub listen: SocketAddr,
    /// Where auth-svc listens, as host:port. Separate several with commas
    #[arg(long, env = "REMIT_AUTH_ADDRESS", required_unless_present = "print_endpoints")]
    pub auth_address: Option<String>,
    /// Where payment-svc listens
    #[arg(long, env = "REMIT_PAYMENT_ADDRESS", required_unless_present = "print_endpoints")]
    pub payment_address: Option<String>,
    /// Where disbursement-svc listens
    #[arg(long, env = "REMIT_DISBURSEMENT_ADDRESS", required_unless_present = "print_endpoints")]
    pub disbursement_address: Option<String>,
    /// Where import-svc listens
    #[arg(long, env = "REMIT_IMPORT_ADDRESS", required_unless_present = "print_endpoints")]
    pub import_address: Option<String>,
    /// A TOML file that lists the endpoints to publish [default: the built-in list]
    #[arg(long, env = "REMIT_ENDPOINTS", value_name = "FILE")]
    pub endpoints: Option<String>,
    /// Prints the built-in endpoints file, to start your own from, and exits
    #[arg(long)]
    pub print_endpoints: bool,
    /// Requests a second that one key may make to one gateway. 0 for no limit
    #[arg(long, env = "REMIT_RATE_LIMIT", default_value_t = 1000)]
    pub rate_limit: u32,
    /// Wrong keys a second that one address may send, after five seconds' worth. 0 for no limit
    #[arg(long, env = "REMIT_AUTH_FAILURE_LIMIT", default_value_t = 20)]
    pub auth_failure_limit: u32,
    /// Requests served at once, of which one key may have four fifths. Any more are answered 503
    #[arg(long, env = "REMIT_MAX_IN_FLIGHT", default_value_t = 1280,
          value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub max_in_flight: u32,
    /// Open connections, of which one address may have four fifths. Any more are closed
    #[arg(long, env = "REMIT_MAX_CONNECTIONS", default_value_t = 10_000,
          value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub max_connections: u32,
    /// The proxies whose X-Forwarded-For is believed: addresses or networks, separated by commas
    #[arg(long, env = "REMIT_TRUSTED_PROXIES", value_name = "LIST")]
    pub trusted_proxies: Option<String>,
    /// How long a client may pause in sending a body, or in reading an answer
    #[arg(long, env = "REMIT_STALL_SECONDS", default_value_t = 60,
          value_parser = clap::value_parser!(u64).range(1..=120))]
    pub stall_seconds: u64,
    /// Serves HTTPS with this PEM certificate chain
    #[arg(long, env = "REMIT_TLS_CERT", value_name = "FILE")]
    pub tls_cert: Option<String>,
    /// The PEM private key of that certificate
    #[arg(long, env = "REMIT_TLS_KEY", value_name = "FILE")]
    pub tls_key: Option<String>,
    #[command(flatten)]
    pub process: ProcessSettings,
}

impl Settings {
    pub(crate) fn endpoints_file(&self) -> Option<&Path> {
        file(&self.endpoints)
    }

    /// The certificate and its key, where TLS is on.
    pub(crate) fn tls_files(&self) -> anyhow::Result<Option<(PathBuf, PathBuf)>> {
        match (file(&self.tls_cert), file(&self.tls_key)) {
            (Some(certificate), Some(key)) => Ok(Some((certificate.into(), key.into()))),
            (None, None) => Ok(None),
            _ => anyhow::bail!("TLS needs both REMIT_TLS_CERT and REMIT_TLS_KEY"),
        }
    }
}

/// Compose passes a setting that is unset as an empty string.
fn file(setting: &Option<String>) -> Option<&Path> {
    setting.as_deref().filter(|path| !path.is_empty()).map(Path::new)
}

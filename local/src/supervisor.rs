//! Starts Postgres and the five programs, restarts one that dies, and stops them in order.

use std::{
    env,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    time::Duration,
};

use anyhow::Context;
use futures::future::join_all;
use platform::{
    identity::{AUTH_SVC, DISBURSEMENT_SVC, IMPORT_SVC, PAYMENT_SVC, PrivatePassKey},
    process::DRAIN_TIMEOUT,
    secret::Secret,
};
use serde_json::json;

use crate::{
    Child, Cluster, LocalStack,
    data_dir::{ADMIN_KEY, DataDir, STACK_FILE},
    free_address,
    replica::{GATEWAY, Replica},
    up::UpArgs,
};

const POSTGRES: &str = "postgres";
const WATCH_EVERY: Duration = Duration::from_millis(100);
/// A killed stack's processes take a moment to give up their port and their data folder.
const HANDOVER_TRIES: u32 = 30;
const POSTGRES_STOP_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Supervisor {
    url: String,
    replicas: Vec<Replica>,
    postgres: Option<(Cluster, Child)>,
    folder: DataDir,
}

impl Supervisor {
    pub fn new(folder: DataDir) -> Self {
        Self { url: String::new(), replicas: Vec::new(), postgres: None, folder }
    }

    /// Returns once every program serves.
    pub async fn start(&mut self, args: &UpArgs) -> anyhow::Result<LocalStack> {
        let public = public_address(args.port).await?;
        self.url = gateway_url(public, env::var("REMIT_TLS_CERT").ok().as_deref());
        if let Some(key) = args.admin_key.as_ref().filter(|key| !key.expose().is_empty()) {
            self.folder.write(ADMIN_KEY, key.expose())?;
        }
        let admin_key = self.folder.secret(ADMIN_KEY)?;
        let service_secret = self.folder.secret("secrets/service")?;
        let pass_key = self.folder.secret_from("secrets/pass", PrivatePassKey::generate)?;
        let public_pass_key = PrivatePassKey::parse(&pass_key)?.public().to_setting();

        let mut settings = vec![
            ("REMIT_DEMO".to_owned(), args.demo.to_string()),
            ("REMIT_NO_SCHEDULE".to_owned(), args.no_schedule.to_string()),
            ("REMIT_PASS_PUBLIC_KEY".to_owned(), public_pass_key),
            ("REMIT_APPROVALS".to_owned(), args.approvals.clone().unwrap_or_default()),
        ];
        settings.extend(args.endpoints.clone().map(|file| ("REMIT_ENDPOINTS".to_owned(), file)));
        for (program, given_url) in [
            (AUTH_SVC, &args.auth_database_url),
            (PAYMENT_SVC, &args.payment_database_url),
            (DISBURSEMENT_SVC, &args.disbursement_database_url),
            (IMPORT_SVC, &args.import_database_url),
        ] {
            let short = program.trim_end_matches("-svc");
            let url = match given_url.as_ref().filter(|url| !url.expose().is_empty()) {
                Some(url) => url.clone(),
                None => self.private_database(short).await?,
            };
            let mut addresses = Vec::new();
            for number in 1..=args.replicas.get() {
                let mut replica = Replica::new(program, number, free_address()?, &self.folder)?;
                replica.use_database(&url, &service_secret);
                if program == AUTH_SVC {
                    replica.set("REMIT_ADMIN_KEY", admin_key.expose());
                    replica.set("REMIT_PASS_PRIVATE_KEY", pass_key.expose());
                    if let Ok(secret) = env::var("REMIT_OIDC_CLIENT_SECRET") {
                        replica.set("REMIT_OIDC_CLIENT_SECRET", &secret);
                    }
                }
                if program == DISBURSEMENT_SVC
                    && let Ok(url) = env::var("REMIT_SMTP_URL")
                {
                    replica.set("REMIT_SMTP_URL", &url);
                }
                addresses.push(replica.address.to_string());
                self.replicas.push(replica);
            }
            settings.push((format!("REMIT_{}_ADDRESS", short.to_uppercase()), addresses.join(",")));
        }
        let mut gateway = Replica::new(GATEWAY, 1, public, &self.folder)?;
        for replica in self.replicas.iter_mut().chain([&mut gateway]) {
            settings.iter().for_each(|(name, value)| replica.set(name, value));
        }

        for replica in &mut self.replicas {
            replica.spawn()?;
        }
        for replica in &mut self.replicas {
            replica.until_serving().await?;
        }
        // The gateway comes last, so that a client that can connect finds everything in place.
        gateway.spawn()?;
        self.replicas.insert(0, gateway);
        self.write_stack_file()?;
        self.replicas[0].until_serving().await?;
        Ok(LocalStack { url: self.url.clone(), admin_key, data_dir: self.folder.path.clone() })
    }

    async fn private_database(&mut self, name: &str) -> anyhow::Result<Secret> {
        let (cluster, _) = match &mut self.postgres {
            Some(running) => running,
            none => {
                let password = self.folder.secret("secrets/postgres")?;
                let cluster = Cluster::open(&self.folder.path.join(POSTGRES), password)?;
                let log = self.folder.log(POSTGRES);
                let server = patiently(async || cluster.start(&log).await).await?;
                none.insert((cluster, server))
            }
        };
        let password = self.folder.secret(&format!("secrets/{name}"))?;
        Ok(cluster.database(&format!("remit_{name}"), &password).await?.into())
    }

    /// Never returns while the stack can be kept up.
    pub async fn watch(&mut self) -> anyhow::Result<()> {
        loop {
            tokio::time::sleep(WATCH_EVERY).await;
            let mut changed = false;
            for replica in &mut self.replicas {
                changed |= replica.revive();
            }
            if let Some((cluster, server)) = &mut self.postgres
                && let Some(status) = server.exited()
            {
                eprintln!("{POSTGRES} ended ({status}); starting it again");
                let log = self.folder.log(POSTGRES);
                match patiently(async || cluster.start(&log).await).await {
                    Ok(restarted) => (*server, changed) = (restarted, true),
                    Err(error) => eprintln!("{error:#}"),
                }
            }
            if changed && let Err(error) = self.write_stack_file() {
                eprintln!("{STACK_FILE} could not be written: {error:#}");
            }
            for name in self.replicas.iter().map(|replica| &*replica.name).chain([POSTGRES]) {
                // A log that was removed, or a full disk, is no reason to stop paying.
                let _ = self.folder.trim_log(name);
            }
        }
    }

    /// The gateway drains while the services still answer, and they while Postgres does.
    pub async fn stop(mut self) {
        let (mut gateway, mut services): (Vec<_>, Vec<_>) =
            self.replicas.iter_mut().partition(|replica| replica.name == GATEWAY);
        for group in [&mut gateway, &mut services] {
            let children = group.iter_mut().filter_map(|replica| replica.child.as_mut());
            join_all(children.map(|child| child.stop(DRAIN_TIMEOUT + Duration::from_secs(5))))
                .await;
        }
        if let Some((_, server)) = &mut self.postgres {
            server.stop(POSTGRES_STOP_TIMEOUT).await;
        }
    }

    fn write_stack_file(&self) -> anyhow::Result<()> {
        let services =
            self.replicas.iter().map(|replica| (replica.name.clone(), replica.describe()));
        let mut stack = json!({"url": self.url, "services": serde_json::Map::from_iter(services)});
        if let Some((cluster, server)) = &self.postgres {
            stack[POSTGRES] = json!({"pid": server.id(), "address": cluster.address});
        }
        Ok(self.folder.write(STACK_FILE, &serde_json::to_string_pretty(&stack)?)?)
    }
}

async fn public_address(port: u16) -> anyhow::Result<SocketAddr> {
    if port == 0 {
        return free_address();
    }
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let bound = patiently(async || Ok(TcpListener::bind(address)?)).await;
    bound.with_context(|| format!("cannot listen on {address}; choose another --port"))?;
    Ok(address)
}

async fn patiently<T>(mut attempt: impl AsyncFnMut() -> anyhow::Result<T>) -> anyhow::Result<T> {
    for _ in 1..HANDOVER_TRIES {
        if let Ok(done) = attempt().await {
            return Ok(done);
        }
        tokio::time::sleep(WATCH_EVERY).await;
    }
    attempt().await
}

pub fn gateway_url(address: SocketAddr, tls_cert: Option<&str>) -> String {
    let scheme = if tls_cert.is_some_and(|path| !path.is_empty()) { "https" } else { "http" };
    format!("{scheme}://{address}")
}

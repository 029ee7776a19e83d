//! Which gateway a command calls, and with which key.

use std::{env, path::PathBuf};

use anyhow::{Context, ensure};
use platform::secret::Secret;
use url::Url;

use super::Api;
use local::LocalStack;

#[derive(Debug, clap::Args)]
pub struct Connection {
    /// The gateway, such as https://remit.example.com [default: the stack on this machine]
    #[arg(long, global = true, env = "REMIT_URL", hide_env_values = true)]
    url: Option<String>,
    /// An API key or token [default: REMIT_ADMIN_KEY, or else the local stack's admin key]
    #[arg(long, global = true, env = "REMIT_KEY", hide_env_values = true)]
    key: Option<Secret>,
    /// The folder of a stack on this machine [default: under ~/.local/share/remit]
    #[arg(long, global = true, env = "REMIT_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Trusts the certificates in this PEM file, in place of the system's
    #[arg(long, global = true, env = "REMIT_CA_CERT", value_name = "FILE")]
    pub ca_cert: Option<PathBuf>,
}

impl Connection {
    pub fn open(&self) -> anyhow::Result<Api> {
        let is_set = |key: &Secret| !key.expose().is_empty();
        let admin_key = || env::var("REMIT_ADMIN_KEY").ok().map(Secret::from).filter(is_set);
        let key = self.key.clone().filter(is_set).or_else(admin_key);
        let (url, key) = match self.url.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => {
                let url = parse_url(url)?;
                let key = key.or_else(|| self.local_key_of(&url));
                (url, key.context("this gateway needs a key: give --key, or set REMIT_KEY")?)
            }
            None => {
                let stack = LocalStack::find(self.data_dir.as_deref())?;
                (stack.url.parse()?, key.unwrap_or(stack.admin_key))
            }
        };
        Api::new(url, key, self.ca_cert.as_deref())
    }

    /// A stack's stored key goes only to the address that this stack is serving now.
    fn local_key_of(&self, url: &Url) -> Option<Secret> {
        let named = self.data_dir.as_deref().and_then(|folder| LocalStack::find(Some(folder)).ok());
        let mut stacks = named.into_iter().chain(LocalStack::running());
        let serves = |own: Url| own.origin() == url.origin();
        stacks.find(|stack| stack.url.parse().is_ok_and(serves)).map(|stack| stack.admin_key)
    }
}

fn parse_url(text: &str) -> anyhow::Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("--url must be an address that starts with https:// or http://")?;
    ensure!(url.username().is_empty() && url.password().is_none(), "--url cannot hold a password");
    Ok(url)
}

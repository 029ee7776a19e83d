//! How a command finds a stack that runs on this machine.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use platform::secret::Secret;

use crate::data_dir::{ADMIN_KEY, STACK_FILE, is_running, running_links};

#[derive(Debug, Clone)]
pub struct LocalStack {
    pub url: String,
    pub admin_key: Secret,
    pub data_dir: PathBuf,
}

impl LocalStack {
    /// The stack in `data_dir`, or else this user's only one. It never chooses between several,
    /// since a command may move money.
    pub fn find(data_dir: Option<&Path>) -> anyhow::Result<Self> {
        if let Some(folder) = data_dir {
            return Self::read(folder);
        }
        match Self::running().as_slice() {
            [] => bail!(
                "no stack is running here. Start one with `remit up` or `remit demo`, \
                 or name a gateway with --url and --key"
            ),
            [only] => Ok(only.clone()),
            several => {
                let line = |stack: &Self| format!("  {}  {}", stack.url, stack.data_dir.display());
                let lines: Vec<String> = several.iter().map(line).collect();
                bail!("several stacks are running; name one with --data-dir:\n{}", lines.join("\n"))
            }
        }
    }

    /// Every stack that this user has running.
    pub fn running() -> Vec<Self> {
        let links = fs::read_dir(running_links()).into_iter().flatten().flatten();
        links.filter_map(|link| Self::read(&link.path().canonicalize().ok()?).ok()).collect()
    }

    fn read(folder: &Path) -> anyhow::Result<Self> {
        let place = folder.display();
        ensure!(is_running(folder), "no stack is running in {place}. Start one with `remit up`");
        let file = fs::read(folder.join(STACK_FILE));
        let file = file.with_context(|| format!("the stack in {place} is still starting"))?;
        let stack: serde_json::Value = serde_json::from_slice(&file)?;
        Ok(Self {
            url: stack["url"].as_str().context("stack.json has no url")?.to_owned(),
            admin_key: fs::read_to_string(folder.join(ADMIN_KEY))?.trim().to_owned().into(),
            data_dir: folder.to_owned(),
        })
    }
}

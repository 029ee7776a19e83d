//! The folder that holds a local stack's databases, secrets and logs.

use std::{
    env,
    fs::{self, File, TryLockError},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use platform::secret::Secret;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

pub const ADMIN_KEY: &str = "admin.key";
pub(super) const STACK_FILE: &str = "stack.json";
const LOCK: &str = "lock";
/// A log past this size is moved to `NAME.log.1`, which replaces the one before.
const MAX_LOG_BYTES: u64 = 64 << 20;

/// `~/.local/share/remit/NAME`, or the same under `XDG_DATA_HOME`.
pub fn default_data_dir(name: &str) -> PathBuf {
    let home = || env::home_dir().unwrap_or_default().join(".local/share");
    let base = env::var_os("XDG_DATA_HOME").filter(|base| !base.is_empty());
    base.map_or_else(home, PathBuf::from).join("remit").join(name)
}

/// Holds a link to the folder of each stack that is running, so that commands can find them.
pub(super) fn running_links() -> PathBuf {
    default_data_dir("running")
}

pub(super) fn is_running(folder: &Path) -> bool {
    File::open(folder.join(LOCK))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// A folder that this process alone runs a stack in, until it is dropped.
pub(super) struct DataDir {
    pub path: PathBuf,
    link: PathBuf,
    _lock: File,
}

impl DataDir {
    pub fn claim(path: &Path) -> anyhow::Result<Self> {
        for folder in ["logs", "secrets"] {
            let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(path.join(folder));
            made.with_context(|| format!("cannot use {} as the data folder", path.display()))?;
        }
        let path = path.canonicalize()?;
        let lock = File::create(path.join(LOCK))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("a stack is already running in {}; give another --data-dir", path.display())
            }
            locked => locked?,
        }
        let name = hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..8]);
        let link = running_links().join(name);
        // Without a home to write in, commands need --data-dir, and nothing else is lost.
        let _ = fs::create_dir_all(running_links());
        let _ = std::os::unix::fs::symlink(&path, &link);
        // One that a killed stack left behind names processes that are gone.
        let _ = fs::remove_file(path.join(STACK_FILE));
        Ok(Self { path, link, _lock: lock })
    }

    /// The secret kept in the file `name`, which is generated the first time.
    pub fn secret(&self, name: &str) -> io::Result<Secret> {
        self.secret_from(name, Secret::generate)
    }

    /// As `secret`, for one of a certain form.
    pub fn secret_from(&self, name: &str, generate: fn() -> Secret) -> io::Result<Secret> {
        match fs::read_to_string(self.path.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let secret = generate();
                self.write(name, secret.expose())?;
                Ok(secret)
            }
            stored => Ok(stored?.trim().to_owned().into()),
        }
    }

    /// Replaces a file whole and durably. Only its owner can read it.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.path)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        file.persist(self.path.join(name))?;
        Ok(())
    }

    pub fn log(&self, name: &str) -> PathBuf {
        self.path.join(format!("logs/{name}.log"))
    }

    /// Copies and truncates, since the process keeps its log open.
    pub fn trim_log(&self, name: &str) -> io::Result<()> {
        let log = self.log(name);
        if fs::metadata(&log)?.len() > MAX_LOG_BYTES {
            fs::copy(&log, log.with_extension("log.1"))?;
            File::create(&log)?;
        }
        Ok(())
    }
}

impl Drop for DataDir {
    fn drop(&mut self) {
        // Either may never have been made.
        let _ = fs::remove_file(self.path.join(STACK_FILE));
        let _ = fs::remove_file(&self.link);
    }
}

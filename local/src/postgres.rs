//! A private Postgres, run from installed binaries.

use std::{
    env,
    fs::{self, File},
    net::SocketAddr,
    os::unix::{
        fs::{DirBuilderExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use nix::unistd::{Uid, User};
use platform::secret::Secret;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::{Child, free_address, scram};

const OLDEST_VERSION: u32 = 15;
/// Where packages put a folder for each version.
const INSTALL_ROOTS: [&str; 4] =
    ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"];
const SUPERUSER: &str = "remit";

/// Durability is left at Postgres's defaults, which is on.
const SETTINGS: [&str; 7] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=300",
    "shared_buffers=512MB",
    "wal_buffers=32MB",
    "max_wal_size=4GB",
    // A failed statement's text could hold a password.
    "log_min_error_statement=panic",
];

/// The folder of the newest installed Postgres, or of the major version that is asked for.
pub fn postgres_binaries(version: Option<u32>) -> anyhow::Result<PathBuf> {
    let folders: Vec<PathBuf> = match env::var_os("REMIT_POSTGRES_BIN") {
        Some(folder) => vec![folder.into()],
        None => {
            let packaged = INSTALL_ROOTS.iter().flat_map(fs::read_dir).flatten().flatten();
            let path = env::var_os("PATH").unwrap_or_default();
            env::split_paths(&path).chain(packaged.map(|entry| entry.path().join("bin"))).collect()
        }
    };
    folders
        .into_iter()
        // A folder on PATH may hold links to only some of the programs.
        .filter_map(|folder| Some(folder.join("initdb").canonicalize().ok()?.parent()?.to_owned()))
        .filter_map(|folder| Some((major_version(&folder)?, folder)))
        .filter(|(found, _)| version.map_or(*found >= OLDEST_VERSION, |wanted| *found == wanted))
        .max()
        .map(|(_, folder)| folder)
        .with_context(|| {
            let wanted = version.map_or(format!("{OLDEST_VERSION} or later"), |v| v.to_string());
            format!(
                "Postgres {wanted} is not installed. Install it (`sudo apt-get install postgresql` \
                 or `brew install postgresql`), or set REMIT_POSTGRES_BIN to the folder of initdb"
            )
        })
}

fn major_version(folder: &Path) -> Option<u32> {
    let output = Command::new(folder.join("initdb")).arg("--version").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// A data folder, and the loopback address that its server listens on.
pub struct Cluster {
    pub address: SocketAddr,
    data: PathBuf,
    binaries: PathBuf,
    password: Secret,
    /// Who the server runs as when we are root, which Postgres refuses.
    owner: Option<User>,
}

impl Cluster {
    /// Makes the folder a cluster, unless it is one already.
    pub fn open(data: &Path, password: Secret) -> anyhow::Result<Self> {
        let version = fs::read_to_string(data.join("PG_VERSION")).ok();
        let binaries = postgres_binaries(version.as_ref().and_then(|v| v.trim().parse().ok()))?;
        let owner = Uid::effective().is_root().then(unprivileged_user).transpose()?;
        let data = std::path::absolute(data)?;
        let cluster = Self { address: free_address()?, data, binaries, password, owner };
        if version.is_none() {
            cluster.initialise()?;
        }
        Ok(cluster)
    }

    /// Works beside the folder and renames, so that an interrupted first start leaves no half.
    fn initialise(&self) -> anyhow::Result<()> {
        let draft = self.data.with_extension("new");
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        fs::DirBuilder::new().mode(0o700).create(&draft)?;
        fs::write(draft.join("password"), self.password.expose())?;
        if let Some(owner) = &self.owner {
            for path in [draft.clone(), draft.join("password")] {
                chown(path, Some(owner.uid.as_raw()), Some(owner.gid.as_raw()))?;
            }
        }
        let (mut initdb, folder) = self.command("initdb", &draft)?;
        let output = initdb
            .args([
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--username",
                SUPERUSER,
            ])
            .arg("--pwfile")
            .arg(folder.join("password"))
            .arg(folder.join("data"))
            .output()?;
        ensure!(output.status.success(), "initdb: {}", String::from_utf8_lossy(&output.stderr));
        fs::rename(draft.join("data"), &self.data)?;
        Ok(fs::remove_dir_all(draft)?)
    }

    /// A Postgres program, and the path by which it reaches `folder`.
    fn command(&self, program: &str, folder: &Path) -> anyhow::Result<(Command, PathBuf)> {
        let program = self.binaries.join(program);
        let Some(owner) = &self.owner else {
            return Ok((Command::new(program), folder.to_owned()));
        };
        // The owner may be unable to enter the folders above, such as root's home. An inherited
        // descriptor lets it in without opening them to anyone.
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec "$0" "$@" 9<&0 </dev/null"#]).arg(program);
        command.stdin(File::open(folder)?).current_dir("/");
        command.uid(owner.uid.as_raw()).gid(owner.gid.as_raw());
        Ok((command, "/proc/self/fd/9".into()))
    }

    /// Starts the server, writing to `log`, and waits until it takes connections.
    pub async fn start(&self, log: &Path) -> anyhow::Result<Child> {
        let output = File::options().create(true).append(true).open(log)?;
        let (mut postgres, folder) = self.command("postgres", &self.data)?;
        postgres.arg("-D").arg(folder).args(["-p", &self.address.port().to_string()]);
        postgres.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        let mut server = Child::spawn(postgres.stdout(output.try_clone()?).stderr(output))?;
        // No time limit: recovery after a crash takes as long as it takes.
        loop {
            match self.connect().await {
                Ok(_) => return Ok(server),
                Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("28P01") => {
                    bail!("Postgres in {} does not take the stored password", self.data.display())
                }
                Err(_) if server.exited().is_some() => {
                    let log = fs::read_to_string(log).unwrap_or_default();
                    let last: Vec<&str> = log.lines().rev().take(3).collect();
                    bail!("Postgres did not start:\n{}", last.join("\n"));
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    }

    /// Makes sure of a role and a database, both `name`, that no other role can connect to.
    /// Gives its URL. `name` goes into SQL as it is, and `password` must be a generated one.
    pub async fn database(&self, name: &str, password: &Secret) -> anyhow::Result<String> {
        let mut connection = self.connect().await?;
        let (has_role, has_database): (bool, bool) = sqlx::query_as(
            "select exists (select from pg_roles where rolname = $1),
                    exists (select from pg_database where datname = $1)",
        )
        .bind(name)
        .fetch_one(&mut connection)
        .await?;
        let verifier = scram::verifier(password)?;
        let steps = [
            (!has_role, format!("create role {name} login password '{verifier}'")),
            (!has_database, format!("create database {name} owner {name}")),
            (true, format!("revoke all on database {name} from public")),
        ];
        for (_, sql) in steps.into_iter().filter(|(needed, _)| *needed) {
            sqlx::query(AssertSqlSafe(sql)).execute(&mut connection).await?;
        }
        Ok(self.url(name, password, name))
    }

    async fn connect(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect(&self.url(SUPERUSER, &self.password, "postgres")).await
    }

    fn url(&self, role: &str, password: &Secret, database: &str) -> String {
        format!(
            "postgres://{role}:{}@{}/{database}?sslmode=disable",
            password.expose(),
            self.address
        )
    }
}

fn unprivileged_user() -> anyhow::Result<User> {
    let user = ["postgres", "nobody"].into_iter().find_map(|name| User::from_name(name).ok()?);
    user.context("Postgres refuses to run as root, and there is no postgres or nobody user")
}

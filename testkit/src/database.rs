use std::process::{Command, Stdio};

use local::{Child, Cluster};
use platform::{db, secret::Secret};
use sqlx::PgPool;
use tokio::sync::OnceCell;
use uuid::Uuid;

/// One server for all tests of a binary.
struct Server {
    cluster: Cluster,
    _postgres: Child,
    _sweeper: std::process::Child,
}

static SERVER: OnceCell<Server> = OnceCell::const_new();

async fn start_server() -> Server {
    let folder = tempfile::Builder::new().prefix("remit-test-").tempdir().unwrap().keep();
    // A static is never dropped, so a shell removes the folder once this process has gone.
    let sweeper = Command::new("sh")
        .args(["-c", r#"read -r _; sleep 3; rm -rf "$0""#])
        .arg(&folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let cluster = Cluster::open(&folder.join("postgres"), Secret::generate()).unwrap();
    let postgres = cluster.start(&folder.join("postgres.log")).await.unwrap();
    Server { cluster, _postgres: postgres, _sweeper: sweeper }
}

/// An empty database of a test's own.
pub struct Database {
    pub url: String,
    pub pool: PgPool,
}

impl Database {
    pub async fn new() -> Self {
        let cluster = &SERVER.get_or_init(start_server).await.cluster;
        let name = format!("test_{}", Uuid::new_v4().simple());
        let url = cluster.database(&name, &Secret::generate()).await.unwrap();
        Self { pool: db::pool(&url, 16).unwrap(), url }
    }

    /// With a service's tables, for tests that call its library.
    pub async fn migrated(migrations: &sqlx::migrate::Migrator) -> Self {
        let database = Self::new().await;
        db::migrate(&database.url, migrations).await.unwrap();
        database
    }
}

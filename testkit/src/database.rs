use local::{Child, Cluster};
use platform::{db, secret::Secret};
use sqlx::PgPool;
use tokio::sync::OnceCell;
use uuid::Uuid;

use crate::folder::{SweptFolder, never_wait_for_the_disk};

/// One server for all tests of a binary.
struct Server {
    cluster: Cluster,
    _postgres: Child,
    _folder: SweptFolder,
}

static SERVER: OnceCell<Server> = OnceCell::const_new();

async fn start_server() -> Server {
    let folder = SweptFolder::new();
    let data = folder.path.join("postgres");
    let cluster = Cluster::open(&data, Secret::generate()).unwrap();
    never_wait_for_the_disk(&data);
    let postgres = cluster.start(&folder.path.join("postgres.log")).await.unwrap();
    Server { cluster, _postgres: postgres, _folder: folder }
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

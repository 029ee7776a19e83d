//! How much Postgres logs for a piece of work.

use sqlx::{Connection, PgConnection};

pub struct WriteAheadLog {
    connection: PgConnection,
    start: i64,
}

impl WriteAheadLog {
    /// The log is the whole server's, so any of its databases will do.
    pub async fn from_now(database_url: &str) -> sqlx::Result<Self> {
        let mut connection = PgConnection::connect(database_url).await?;
        Ok(Self { start: position(&mut connection).await?, connection })
    }

    pub async fn written_mib(&mut self) -> sqlx::Result<f64> {
        Ok((position(&mut self.connection).await? - self.start) as f64 / f64::from(1 << 20))
    }
}

async fn position(connection: &mut PgConnection) -> sqlx::Result<i64> {
    let select = sqlx::query_scalar("select (pg_current_wal_insert_lsn() - '0/0')::int8");
    select.fetch_one(connection).await
}

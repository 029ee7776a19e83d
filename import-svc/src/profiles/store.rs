//! The `import_profiles` table.

use platform::Result;
use proto::imports::ImportProfile;
use sqlx::{PgConnection, PgExecutor, PgPool, types::Json};

use crate::options::NamedOptions;

#[derive(sqlx::FromRow)]
struct Saved {
    name: String,
    description: String,
    options: Json<NamedOptions>,
}

impl From<Saved> for ImportProfile {
    fn from(Saved { name, description, options }: Saved) -> Self {
        Self { name, description: Some(description), built_in: Some(false), options: options.0 }
    }
}

pub async fn list(pool: &PgPool) -> Result<Vec<ImportProfile>> {
    let query = "select name, description, options from import_profiles order by name";
    let saved: Vec<Saved> = sqlx::query_as(query).fetch_all(pool).await?;
    Ok(saved.into_iter().map(Into::into).collect())
}

pub async fn find(database: impl PgExecutor<'_>, name: &str) -> Result<Option<ImportProfile>> {
    let query = "select name, description, options from import_profiles where name = $1";
    let saved: Option<Saved> = sqlx::query_as(query).bind(name).fetch_optional(database).await?;
    Ok(saved.map(Into::into))
}

pub async fn count(transaction: &mut PgConnection) -> Result<i64> {
    Ok(sqlx::query_scalar("select count(*) from import_profiles").fetch_one(transaction).await?)
}

pub async fn save(
    transaction: &mut PgConnection,
    name: &str,
    description: &str,
    options: &NamedOptions,
) -> Result<ImportProfile> {
    let saved: Saved = sqlx::query_as(
        "insert into import_profiles (name, description, options) values ($1, $2, $3)
         on conflict (name) do update
         set description = excluded.description, options = excluded.options
         returning name, description, options",
    )
    .bind(name)
    .bind(description)
    .bind(Json(options))
    .fetch_one(transaction)
    .await?;
    Ok(saved.into())
}

/// False if there was none.
pub async fn delete(transaction: &mut PgConnection, name: &str) -> Result<bool> {
    let query = sqlx::query("delete from import_profiles where name = $1").bind(name);
    Ok(query.execute(transaction).await?.rows_affected() == 1)
}

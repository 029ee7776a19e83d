//! The SQL for the company.

use platform::Result;
use proto::disbursement::Company;
use sqlx::{PgConnection, PgExecutor, types::Json};

pub async fn find(database: impl PgExecutor<'_>) -> Result<Option<Company>> {
    let query = sqlx::query_scalar("select details from company");
    Ok(query.fetch_optional(database).await?.map(|Json::<Company>(company)| company))
}

pub async fn save(transaction: &mut PgConnection, company: &Company) -> Result<()> {
    let query = sqlx::query(
        "insert into company (details) values ($1)
         on conflict (only_row) do update set details = excluded.details",
    );
    query.bind(Json(company)).execute(transaction).await?;
    Ok(())
}

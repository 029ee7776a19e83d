use jiff::Timestamp;
use platform::{Result, db::Sql};
use sqlx::{PgConnection, PgPool};

#[derive(sqlx::FromRow)]
pub struct Link {
    pub merchant_id: i32,
    pub mailed_to: Option<String>,
    pub also_counts_as: Vec<String>,
}

pub async fn insert(
    connection: &mut PgConnection,
    hash: &[u8],
    link: &Link,
    expires_at: Timestamp,
) -> Result<()> {
    sqlx::query(
        "insert into sign_in_links (id, hash, merchant_id, mailed_to, also_counts_as, expires_at)
         values (gen_random_uuid(), $1, $2, $3, $4, $5)",
    )
    .bind(hash)
    .bind(link.merchant_id)
    .bind(&link.mailed_to)
    .bind(&link.also_counts_as)
    .bind(Sql(expires_at))
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn find(connection: &mut PgConnection, hash: &[u8]) -> Result<Option<Link>> {
    let select = sqlx::query_as(
        "select merchant_id, mailed_to, also_counts_as from sign_in_links
         where hash = $1 and expires_at > now()",
    );
    Ok(select.bind(hash).fetch_optional(connection).await?)
}

/// Of two that race, one gets the link, and the other does not wait for it.
pub async fn take(transaction: &mut PgConnection, hash: &[u8]) -> Result<Option<Link>> {
    let delete = sqlx::query_as(
        "delete from sign_in_links
         where id = (select id from sign_in_links where hash = $1 and expires_at > now()
                     for update skip locked)
         returning merchant_id, mailed_to, also_counts_as",
    );
    Ok(delete.bind(hash).fetch_optional(transaction).await?)
}

/// How many requests there are for this address, with this one. The count starts again `minutes`
/// after its first.
pub async fn count_request(
    transaction: &mut PgConnection,
    address_hash: &[u8],
    minutes: i32,
) -> Result<i32> {
    let upsert = sqlx::query_scalar(
        "insert into link_requests as earlier (address_hash) values ($1)
         on conflict (address_hash) do update set
             count = case when earlier.first_at > now() - make_interval(mins => $2)
                          then earlier.count + 1 else 1 end,
             first_at = case when earlier.first_at > now() - make_interval(mins => $2)
                             then earlier.first_at else now() end
         returning count",
    );
    Ok(upsert.bind(address_hash).bind(minutes).fetch_one(transaction).await?)
}

pub async fn merchants_with(
    connection: &mut PgConnection,
    email: &str,
    most: i64,
) -> Result<Vec<i32>> {
    let select =
        sqlx::query_scalar("select id from merchants where lower(email) = lower($1) limit $2");
    Ok(select.bind(email).bind(most).fetch_all(connection).await?)
}

pub async fn delete_expired(pool: &PgPool, request_minutes: i32) -> Result<()> {
    sqlx::query("delete from sign_in_links where expires_at < now()").execute(pool).await?;
    let delete =
        sqlx::query("delete from link_requests where first_at < now() - make_interval(mins => $1)");
    delete.bind(request_minutes).execute(pool).await?;
    Ok(())
}

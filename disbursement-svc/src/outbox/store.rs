use std::time::Duration;

use platform::{Result, copy::column};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::Letter;

#[derive(sqlx::FromRow)]
pub struct Claimed {
    pub id: Uuid,
    pub attempts: i32,
    #[sqlx(flatten)]
    pub letter: Letter,
}

/// Queues nothing while mail is off.
pub async fn queue(transaction: &mut PgConnection, letters: &[Letter]) -> Result<()> {
    sqlx::query(
        "insert into mail_outbox (recipient, subject, body, page, link_merchant_id, link_minutes)
         select recipient, subject, body, page, link_merchant_id, link_minutes
         from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::int4[], $6::int4[])
             letter (recipient, subject, body, page, link_merchant_id, link_minutes)
         where recipient <> '' and exists (select from mail_sources)",
    )
    .bind(column(letters, |letter| letter.recipient.as_str()))
    .bind(column(letters, |letter| letter.subject.as_str()))
    .bind(column(letters, |letter| letter.body.as_str()))
    .bind(column(letters, |letter| letter.page.as_deref()))
    .bind(column(letters, |letter| letter.link_merchant_id))
    .bind(column(letters, |letter| letter.link_minutes))
    .execute(transaction)
    .await?;
    Ok(())
}

/// Sign-in links come first, since someone waits for each. A lease claims them and not a lock, so
/// a slow server holds no connection.
pub async fn claim_due(pool: &PgPool, most: i64, lease: Duration) -> Result<Vec<Claimed>> {
    let claim = sqlx::query_as(
        "update mail_outbox set due_at = now() + $2 * interval '1 second'
         where id = any(array(select id from mail_outbox where due_at <= now()
                              order by link_merchant_id is null, due_at
                              limit $1 for update skip locked))
         returning id, attempts, recipient, subject, body, page, link_merchant_id, link_minutes",
    );
    Ok(claim.bind(most).bind(seconds(lease)).fetch_all(pool).await?)
}

pub async fn put_off(pool: &PgPool, id: Uuid, wait: Duration) -> Result<()> {
    let update = sqlx::query(
        "update mail_outbox
         set attempts = attempts + 1, due_at = now() + $2 * interval '1 second' where id = $1",
    );
    update.bind(id).bind(seconds(wait)).execute(pool).await?;
    Ok(())
}

/// Makes due what was put off for longer than a lease, and so is not being sent.
pub async fn bring_forward(pool: &PgPool, lease: Duration) -> Result<()> {
    let update = sqlx::query(
        "update mail_outbox set due_at = now() where due_at > now() + $1 * interval '1 second'",
    );
    update.bind(seconds(lease)).execute(pool).await?;
    Ok(())
}

pub async fn remove(pool: &PgPool, id: Uuid) -> Result<()> {
    sqlx::query("delete from mail_outbox where id = $1").bind(id).execute(pool).await?;
    Ok(())
}

/// Gives how many it removed.
pub async fn remove_older_than(pool: &PgPool, age: Duration) -> Result<u64> {
    let delete =
        sqlx::query("delete from mail_outbox where queued_at < now() - $1 * interval '1 second'");
    Ok(delete.bind(seconds(age)).execute(pool).await?.rows_affected())
}

fn seconds(time: Duration) -> i64 {
    time.as_secs().cast_signed()
}

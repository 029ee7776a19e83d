//! An intake's record, and the answer that is read from it.

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use platform::{Error, Result};
use prost::Message;
use proto::disbursement::{IntakeResponse, IntakeTotals};
use sqlx::{PgConnection, PgPool};
use tonic::Status;

use super::{Header, spool, tally::Verdict};

pub type Answer = BoxStream<'static, Result<IntakeResponse, Status>>;

#[derive(sqlx::FromRow)]
pub struct Record {
    id: i64,
    accepted: i64,
    duplicates: i64,
    rejected: i64,
}

pub async fn find(transaction: &mut PgConnection, import_id: &str) -> Result<Option<Record>> {
    let query = sqlx::query_as("select * from intakes where import_id = $1");
    Ok(query.bind(import_id).fetch_optional(transaction).await?)
}

/// Gives the intake's id. The caller holds `Lock::Files`.
pub async fn open(transaction: &mut PgConnection, header: &Header) -> Result<i64> {
    Ok(sqlx::query_scalar("insert into intakes (import_id, kind) values ($1, $2) returning id")
        .bind(&header.import_id)
        .bind(header.kind)
        .fetch_one(transaction)
        .await?)
}

pub async fn close(transaction: &mut PgConnection, id: i64, verdict: &Verdict) -> Result<()> {
    let IntakeTotals { accepted, duplicates, rejected } = verdict.totals;
    sqlx::query("update intakes set accepted = $2, duplicates = $3, rejected = $4 where id = $1")
        .bind(id)
        .bind(accepted.cast_signed())
        .bind(duplicates.cast_signed())
        .bind(rejected.cast_signed())
        .execute(&mut *transaction)
        .await?;
    let (mut merge, mut position) = (verdict.notes.read()?, 0);
    while let Some(notes) = spool::next_batch(&mut merge)? {
        sqlx::query("insert into intake_notes (intake_id, position, message) values ($1, $2, $3)")
            .bind(id)
            .bind(position)
            .bind(IntakeResponse { notes, totals: None }.encode_to_vec())
            .execute(&mut *transaction)
            .await?;
        position += 1;
    }
    Ok(())
}

pub fn first(verdict: Verdict) -> Result<Answer> {
    let mut merge = verdict.notes.read()?;
    let batches = std::iter::from_fn(move || spool::next_batch(&mut merge).transpose());
    let notes = stream::iter(batches).map_ok(|notes| IntakeResponse { notes, totals: None });
    Ok(then_totals(notes.boxed(), verdict.totals))
}

pub fn again(pool: PgPool, record: Record) -> Answer {
    let Record { id, accepted, duplicates, rejected } = record;
    let notes = stream::try_unfold((pool, 0), move |(pool, position): (PgPool, i32)| async move {
        let stored: Option<Vec<u8>> = sqlx::query_scalar(
            "select message from intake_notes where intake_id = $1 and position = $2",
        )
        .bind(id)
        .bind(position)
        .fetch_optional(&pool)
        .await?;
        let message = stored.map(|bytes| IntakeResponse::decode(bytes.as_slice())).transpose();
        Ok(message.map_err(Error::internal)?.map(|message| (message, (pool, position + 1))))
    });
    let [accepted, duplicates, rejected] = [accepted, duplicates, rejected].map(i64::unsigned_abs);
    then_totals(notes.boxed(), IntakeTotals { accepted, duplicates, rejected })
}

fn then_totals(notes: BoxStream<'static, Result<IntakeResponse>>, totals: IntakeTotals) -> Answer {
    let last = IntakeResponse { notes: Vec::new(), totals: Some(totals) };
    notes.chain(stream::iter([Ok(last)])).map_err(Status::from).boxed()
}

//! Checks the chain, and each table against its recorded changes.
//!
//! A change is recorded in the commit that makes it, and all is read in one snapshot. So work that
//! goes on meanwhile raises no false alarm, and an edit is seen whether or not its row has been
//! sealed yet. Postgres does the counting, and memory here does not grow with the data.

use proto::common::{ChainHead, Check, SealReport};
use sqlx::{Connection, PgConnection, PgPool};

use super::{
    Findings, Sealing, Table,
    store::{self, chain, differences, parts},
};
use crate::{Error, Result, approvals, db::turns};

/// Postgres's classes for a table or column that is gone, and for a value of another type.
const ALTERED_TABLE: [&str; 2] = ["42", "22"];

/// `database` starts the checks' names. `since` is the seal at which a digest was made.
pub(super) async fn report(
    pool: &PgPool,
    sealing: &Sealing,
    database: &str,
    since: Option<i64>,
) -> Result<SealReport> {
    let _turn = turns::long_work().await?;
    let mut snapshot = store::begin_snapshot(pool).await?;
    let checks = vec![
        check_chain(&mut snapshot, database).await?,
        check_records(&mut snapshot, sealing, database).await?,
        check_approvals(&mut snapshot, database).await?,
    ];
    let mut report = SealReport { checks, ..SealReport::default() };
    if let Some(seal) = since {
        let hash = chain::hash_of(&mut snapshot, seal).await?.unwrap_or_default();
        let key_mark = sealing.key.mark().into();
        report.head = Some(ChainHead { seal, hash: hash.into(), key_mark });
        report.repairs = chain::repairs_since(&mut snapshot, seal).await?;
        report.keyless_changes = chain::keyless_changes_since(&mut snapshot, seal).await?;
    }
    Ok(report)
}

async fn check_chain(snapshot: &mut PgConnection, database: &str) -> Result<Check> {
    let (seals, repairs) = chain::counts(snapshot).await?;
    let mut holds = format!("each of {seals} seals follows from the one before");
    if repairs > 0 {
        holds += "; repairs by hand have been accepted, which the audit log lists";
    }
    let findings = chain::broken_seals(snapshot).await?;
    Ok(findings.into_check(format!("{database}_chain_is_whole"), holds))
}

async fn check_records(
    snapshot: &mut PgConnection,
    sealing: &Sealing,
    database: &str,
) -> Result<Check> {
    let (mut findings, mut sealed) = (Findings::default(), 0);
    for table in sealing.tables() {
        findings.extend(check_table(snapshot, table).await?);
        sealed += u32::from(table.is_sealed());
    }
    let holds = format!("{sealed} tables hold just what Remit recorded when it wrote them");
    Ok(findings.into_check(format!("{database}_records_are_as_sealed"), holds))
}

async fn check_approvals(snapshot: &mut PgConnection, database: &str) -> Result<Check> {
    let holds = "each approval is by someone other than its requester".to_owned();
    let findings = store::findings(snapshot, approvals::FAULTS).await?;
    Ok(findings.into_check(format!("{database}_approvals_had_two_people"), holds))
}

/// The records of one table that were changed, deleted or added behind its service's back.
pub async fn check_table(snapshot: &mut PgConnection, table: &Table) -> Result<Findings> {
    if !table.is_sealed() && table.faults.is_none() {
        return Ok(Findings::default());
    }
    // A savepoint, so that a table that cannot be read does not end the snapshot.
    let mut attempt = snapshot.begin().await?;
    let outcome = match table.faults {
        Some(faults) => store::findings(&mut attempt, faults).await,
        None => compare(&mut attempt, table).await,
    };
    attempt.rollback().await?;
    match outcome {
        Err(Error::Database(sqlx::Error::Database(error)))
            if error.code().is_some_and(|code| is_of_altered_table(&code)) =>
        {
            Ok(Findings::one(format!("{} has been altered: {}", table.name, error.message())))
        }
        outcome => outcome,
    }
}

fn is_of_altered_table(code: &str) -> bool {
    ALTERED_TABLE.iter().any(|class| code.starts_with(class))
}

async fn compare(snapshot: &mut PgConnection, table: &Table) -> Result<Findings> {
    let parts = parts::of_table(snapshot, table).await?;
    if parts.is_empty() {
        return Ok(Findings::one(format!("the seals of {} have been removed", table.name)));
    }
    // Names cost as much again as hashes, so only a second look reads them.
    if !differences::exist(snapshot, table, &parts).await? {
        return Ok(Findings::default());
    }
    differences::describe(snapshot, table, &parts, None).await
}

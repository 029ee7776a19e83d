//! Accepts rows as they are after a repair by hand. Nothing is erased: the repair is one more
//! recorded change, which the audit log shows and which fails every earlier digest.

use proto::common::{AcceptRepairRequest, AcceptedRepair};
use sqlx::PgPool;

use super::{
    Sealing,
    store::{differences, parts},
};
use crate::{
    Result, audit,
    db::turns,
    error::Refusal,
    identity::Caller,
    input::{self, quoted},
};

const MAX_REASON_CHARS: usize = 500;
const MAX_RECORD_CHARS: usize = 1000;

pub(super) async fn accept(
    pool: &PgPool,
    sealing: &Sealing,
    caller: &Caller,
    request: &AcceptRepairRequest,
) -> Result<AcceptedRepair> {
    let reason = input::id("reason", request.reason.trim(), MAX_REASON_CHARS)?;
    let record = request.record.as_deref().map(|name| input::id("record", name, MAX_RECORD_CHARS));
    let record = record.transpose()?;
    let table = sealing.tables().into_iter().find(|it| it.is_sealed() && it.name == request.table);
    let Some(table) = table else {
        let detail = format!("this database has no sealed table {}", quoted(&request.table));
        return Err(Refusal::not_found("unknown_table", detail).into());
    };
    let subject = match record {
        Some(record) => format!("{}/{record}", table.name),
        None => table.name.to_owned(),
    };

    let _turn = turns::long_work().await?;
    let mut transaction = pool.begin().await?;
    differences::lock_repairs(&mut transaction).await?;
    let parts = parts::of_table(&mut transaction, table).await?;
    let findings = differences::describe(&mut transaction, table, &parts, record).await?;
    if findings.count() == 0 {
        let detail = format!("{} is as Remit recorded it", quoted(&subject));
        return Err(Refusal::conflict("nothing_to_accept", detail).into());
    }
    for part in &parts {
        differences::record_as_repair(&mut transaction, table, part, record).await?;
    }
    let detail = format!("{findings}. Reason: {reason}");
    audit::record(&mut transaction, caller, "repair.accepted", &subject, &detail).await?;
    transaction.commit().await?;
    Ok(AcceptedRepair { records: findings.count(), detail: findings.to_string() })
}

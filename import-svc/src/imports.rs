//! An import's record, and what can be done with one that has ended.

mod inspect;
pub mod original;
pub mod resolution;
pub mod store;
mod upload;

use platform::{
    Error, Result, audit,
    error::Refusal,
    grpc::Upstream,
    identity::{Caller, Role},
};
use proto::{
    disbursement::{VoidIntakeRequest, intake_client::IntakeClient},
    imports::ImportOptions,
};
use sqlx::PgPool;
pub use store::{Import, Status};
pub use upload::Uploads;
use uuid::Uuid;

use crate::{access, kind::Kind};

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("there is no import with that id")]
    Unknown,
    #[error("only a dry run can be confirmed, and this is a real import")]
    NotDryRun,
    #[error("a dry run stores nothing, so there is nothing to void")]
    DryRun,
    #[error(
        "only an import of orders, refunds or adjustments can be voided, and this one is of {0}"
    )]
    NotOfSales(String),
    #[error("the import has not completed: its status is {0}")]
    NotCompleted(Status),
}

impl From<Refused> for Error {
    fn from(refused: Refused) -> Self {
        let detail = refused.to_string();
        Self::Refused(match refused {
            Refused::Unknown => Refusal::not_found("not_found", detail),
            Refused::NotDryRun => Refusal::conflict("not_dry_run", detail),
            Refused::DryRun | Refused::NotOfSales(_) => Refusal::conflict("not_voidable", detail),
            Refused::NotCompleted(_) => Refusal::conflict("not_completed", detail),
        })
    }
}

/// The import, where the caller may know of it.
pub async fn find(pool: &PgPool, caller: &Caller, id: &str) -> Result<Import> {
    let id = id.parse().or(Err(Refused::Unknown))?;
    let found = store::find(pool, id).await?;
    Ok(found.filter(|import| access::is_visible(caller, import)).ok_or(Refused::Unknown)?)
}

fn completed(import: &Import) -> Result<(), Refused> {
    match import.status {
        Status::Completed => Ok(()),
        other => Err(Refused::NotCompleted(other)),
    }
}

/// Queues the real import of a dry run's file, unless that was done before.
pub async fn confirm(pool: &PgPool, caller: &Caller, dry_run: &Import) -> Result<Import> {
    if !dry_run.options.dry_run() {
        return Err(Refused::NotDryRun.into());
    }
    completed(dry_run)?;
    // What the dry run showed as rejected for its sender's role, such as bank details or
    // chargebacks, must not get in because someone with more rights confirms.
    let sender: Role = dry_run.actor_role.parse()?;
    let role = if sender == Role::Admin { caller.role } else { sender };
    let new = store::New {
        id: Uuid::now_v7(),
        options: &ImportOptions { dry_run: Some(false), ..dry_run.options.clone() },
        profile: &dry_run.profile,
        layout: &dry_run.layout,
        confirms: Some(dry_run.id),
        bytes: dry_run.bytes,
        actor: &Caller { role, ..caller.clone() },
    };
    let mut transaction = pool.begin().await?;
    let import = store::insert(&mut transaction, new).await?;
    transaction.commit().await?;
    Ok(import)
}

/// disbursement-svc decides. If its answer is lost, a repeat succeeds there and is recorded here.
pub async fn void(
    pool: &PgPool,
    disbursement: Upstream,
    caller: &Caller,
    import: &Import,
    confirm: bool,
) -> Result<Import> {
    if !import.kind.parse::<Kind>()?.is_of_sales() {
        return Err(Refused::NotOfSales(import.kind.clone()).into());
    }
    if import.options.dry_run() {
        return Err(Refused::DryRun.into());
    }
    completed(import)?;
    let id = import.id.to_string();
    let request = VoidIntakeRequest { import_id: id.clone(), confirm };
    let answer = IntakeClient::new(disbursement).void_intake(request).await;
    answer.map_err(crate::job::remote_error)?;
    let mut transaction = pool.begin().await?;
    if store::mark_voided(&mut transaction, import.id).await? {
        let confirmed = if confirm { ", with confirm" } else { "" };
        let detail = format!("{} {}{confirmed}", import.accepted, import.kind);
        audit::record(&mut transaction, caller, "import.voided", &id, &detail).await?;
    }
    transaction.commit().await?;
    find(pool, caller, &id).await
}

//! An import's record, and what can be done with one that has ended.

mod inspect;
pub mod original;
pub mod resolution;
pub mod store;
mod upload;

use platform::{
    Error, Result,
    audit::Entry,
    error::Refusal,
    grpc::Upstream,
    identity::{Caller, Role},
};
use proto::{
    disbursement::{VoidIntakeRequest, intake_client::IntakeClient},
    imports::ImportOptions,
};
use serde_json::json;
use sqlx::{PgConnection, PgPool};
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

/// Stores an import, with the one entry that its file has in the audit log. Commit straight after.
async fn queue(
    transaction: &mut PgConnection,
    new: store::New<'_>,
    caller: &Caller,
) -> Result<Import> {
    let (id, confirms) = (new.id, new.confirms);
    let action = match confirms {
        Some(_) => "import.confirmed",
        None if new.options.dry_run() => "import.previewed",
        None => "import.uploaded",
    };
    let mut values = json!(new.options);
    if let Some(options) = values.as_object_mut() {
        options.retain(|_, value| !value.is_null() && *value != json!({}) && *value != json!([]));
        options.insert("bytes".to_owned(), new.bytes.into());
        options.extend(confirms.map(|dry_run| ("confirms".to_owned(), json!(dry_run))));
    }
    let import = store::insert(transaction, new).await?;
    // It has another id where the same dry run was confirmed before.
    if import.id == id {
        let entry = Entry::new(action, id).detail(format!("a file of {}", import.kind));
        entry.after(&values).record(transaction, caller).await?;
    }
    Ok(import)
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
    let import = queue(&mut transaction, new, caller).await?;
    transaction.commit().await?;
    Ok(import)
}

/// disbursement-svc decides, and writes the audit entry. If its answer is lost, a repeat succeeds
/// there and is noted here.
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
    let request = VoidIntakeRequest {
        import_id: id.clone(),
        confirm,
        actor: caller.subject.clone(),
        actor_key_id: caller.key_id.clone(),
    };
    let answer = IntakeClient::new(disbursement).void_intake(request).await;
    answer.map_err(crate::job::remote_error)?;
    store::mark_voided(pool, import.id).await?;
    find(pool, caller, &id).await
}

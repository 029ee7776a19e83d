//! How far sealing falls behind the ledger.

use testkit::Stack;

use super::Round;

impl Round<'_> {
    /// Call it straight after the transfer loads.
    pub(super) async fn note_sealing_lag(&mut self) -> anyhow::Result<()> {
        if let Some(seconds) = longest_wait(&self.stack).await? {
            self.note("seal lag s", seconds);
        }
        Ok(())
    }
}

/// The longest that any write has waited for its seal, or still waits. None for a build that does
/// not seal.
async fn longest_wait(stack: &Stack) -> sqlx::Result<Option<f64>> {
    let ledger = stack.database("payment-svc");
    let seals = sqlx::query_scalar::<_, bool>("select to_regclass('seals') is not null");
    if !seals.fetch_one(&ledger).await? {
        return Ok(None);
    }
    let longest = sqlx::query_scalar(
        "select extract(epoch from max(coalesce(sealed_at, clock_timestamp()) - at))::float8
         from recorded_changes left join seals on number = seal",
    );
    longest.fetch_one(&ledger).await
}

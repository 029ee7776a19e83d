use platform::{
    error::Refusal,
    identity::{Caller, DISBURSEMENT_SVC},
    input::{self, DateRange},
};
use proto::{
    common::Empty,
    payment::{
        LedgerLock, MonthSumList, SetLockRequest, SumByMonthRequest,
        closed_months_server::ClosedMonths,
    },
};
use sqlx::PgPool;
use tonic::Request;

use super::{Reply, reply};
use crate::{account::AccountId, journal, ledger::store};

pub struct ClosedMonthsApi {
    pub pool: PgPool,
}

impl ClosedMonthsApi {
    async fn lock(&self) -> Reply<LedgerLock> {
        let day = store::closed_through(&self.pool).await?;
        reply(LedgerLock { closed_through: day.map(|day| day.to_string()) })
    }
}

#[tonic::async_trait]
impl ClosedMonths for ClosedMonthsApi {
    async fn set_lock(&self, request: Request<SetLockRequest>) -> Reply<LedgerLock> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let SetLockRequest { closed_through, is_reopening, decided_at } = request.into_inner();
        let day = closed_through.map(|day| input::date("closed_through", &day)).transpose()?;
        // A user's transfer always counts for the day on which it is made.
        if day.is_some_and(|day| day >= input::today()) {
            return Err(Refusal::by_rule("future_date", "closed_through has not ended").into());
        }
        let decided_at = decided_at
            .parse()
            .map_err(|_| Refusal::invalid("invalid_date", "decided_at is not a time"))?;
        store::set_closed_through(&self.pool, day, is_reopening, decided_at).await?;
        self.lock().await
    }

    async fn get_lock(&self, request: Request<Empty>) -> Reply<LedgerLock> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        self.lock().await
    }

    async fn sum_by_month(&self, request: Request<SumByMonthRequest>) -> Reply<MonthSumList> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let query = request.into_inner();
        let account = AccountId::internal("account_id", &query.account_id)?;
        let days = DateRange::parse(Some(&query.from), Some(&query.to))?;
        let sums = journal::store::sum_by_month(&self.pool, &account, days).await?;
        reply(MonthSumList { sums })
    }
}

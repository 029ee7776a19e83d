//! Transfers of each kind, imports and runs at a steady pace, while something else happens to the stack.

use std::{cell::Cell, time::Duration};

use anyhow::Result;
use futures::future::try_join_all;
use tokio::time::sleep;

use crate::{
    api::Api,
    batches::Batches,
    payouts::{Disbursement, Payouts},
    pending::PendingTransfers,
    transfers::Transfers,
};

const SENDERS: usize = 8;
const BETWEEN_TRANSFERS: Duration = Duration::from_millis(100);
const BETWEEN_IMPORTS: Duration = Duration::from_secs(1);
const BETWEEN_RUNS: Duration = Duration::from_millis(1300);

pub struct Load {
    pub api: Api,
    pub transfers: Transfers,
    pub payouts: Payouts,
    pending: PendingTransfers,
    batches: Batches,
}

impl Load {
    pub async fn prepare(api: Api, seed: u64) -> Result<Self> {
        let transfers = Transfers::open_accounts(&api, seed).await?;
        let payouts = Payouts::add_merchants(&api).await?;
        let pending = PendingTransfers::open_accounts(&api).await?;
        let batches = Batches::open_accounts(&api).await?;
        Ok(Self { api, transfers, payouts, pending, batches })
    }

    /// Keeps the load up for as long as `event` takes, and then until every request has its answer.
    pub async fn during<T>(&self, event: impl Future<Output = Result<T>>) -> Result<T> {
        let Self { api, transfers, payouts, pending, batches } = self;
        let over = Cell::new(false);
        let senders =
            (0..SENDERS).map(|_| repeat(&over, BETWEEN_TRANSFERS, || transfers.send_one(api)));
        let (outcome, ..) = tokio::try_join!(
            async { event.await.inspect(|_| over.set(true)) },
            try_join_all(senders),
            repeat(&over, BETWEEN_TRANSFERS, || pending.send_one(api)),
            repeat(&over, BETWEEN_TRANSFERS, || batches.send_one(api)),
            repeat(&over, BETWEEN_IMPORTS, || payouts.import_next_day(api)),
            // A day ahead, so that runs race with the import of the orders that they would pay.
            repeat(&over, BETWEEN_RUNS, || payouts.run(api, 1)),
        )?;
        Ok(outcome)
    }

    /// Pays what came too late for its day, and checks everything.
    pub async fn settle(&self) -> Result<()> {
        self.payouts.run(&self.api, 2).await?;
        self.api.report();
        self.check().await.map(drop)
    }

    pub async fn check(&self) -> Result<Vec<Disbursement>> {
        self.transfers.check(&self.api).await?;
        self.pending.check(&self.api).await?;
        self.batches.check(&self.api).await?;
        self.payouts.check(&self.api).await
    }
}

pub async fn repeat<T, Step: Future<Output = Result<T>>>(
    over: &Cell<bool>,
    pause: Duration,
    step: impl Fn() -> Step,
) -> Result<()> {
    while !over.get() {
        step().await?;
        sleep(pause).await;
    }
    Ok(())
}

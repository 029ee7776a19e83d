//! The hashes that seal a batch's collections and payers. Their fields are those that
//! `sealed::TABLES` lists, in that order.

use jiff::Timestamp;
use platform::{Error, Result, seals::Records};
use sqlx::PgConnection;

use crate::{collections::rules::Decision, kind::collections::Collections};

pub struct Hashes {
    collections: Records,
    payers: Records,
}

impl Hashes {
    pub fn new(batch: &Collections, decision: &Decision, import: i64) -> Result<Self> {
        let time = |seconds| Timestamp::from_second(seconds).map_err(Error::internal);
        let (mut collections, mut payers) = (Records::default(), Records::default());
        let mut name = [0; 64];
        for row in decision.accepted.iter().map(|at| &batch.rows[*at]) {
            hex::encode_to_slice(row.hash, &mut name).map_err(Error::internal)?;
            collections
                .field(time(row.received)?)
                .field(time(row.due)?)
                .field(row.amount.minor())
                .field(import)
                .field(i64::from(row.line))
                .field(row.hash.as_slice())
                .field(batch.identity(row.merchant_id))
                .field(batch.identity(row.payer_id))
                .field(batch.text(row.permission_id))
                .field(row.amount.currency().code())
                .end_row(str::from_utf8(&name).map_err(Error::internal)?);
        }
        for row in decision.new_payers.iter().map(|at| &batch.rows[*at]) {
            let identity = batch.identity(row.payer_id);
            payers.field(identity).field(batch.text(row.payer_id)).field(batch.text(row.payer_key));
            payers.end_row(identity);
        }
        Ok(Self { collections, payers })
    }

    pub async fn record(self, transaction: &mut PgConnection) -> Result<()> {
        self.collections.record(transaction, "collections").await?;
        self.payers.record(transaction, "payers").await
    }
}

//! Atomic batches through an account that is otherwise empty, and the proof that each was booked
//! whole and once, or not at all.

use std::cell::{Cell, RefCell};

use anyhow::{Result, ensure};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::json;

use crate::api::{Api, euros};

const PAYER: &str = "drill-payer";
const AGENT: &str = "drill-agent";
const PAYEE: &str = "drill-payee";
/// In cents, as is the next.
const OPENING_BALANCE: i64 = 1_000_000_000;
const AMOUNT: i64 = 700;
/// Every so many batches, the agent tries to pass on more than it got.
const UNFUNDED_EVERY: usize = 3;

#[derive(Deserialize)]
struct Entry {
    request_id: String,
}

#[derive(Default)]
pub struct Batches {
    sent: Cell<usize>,
    /// The request id of each batch that was booked. Its two transfers share it.
    acknowledged: RefCell<Vec<String>>,
}

impl Batches {
    pub async fn open_accounts(api: &Api) -> Result<Self> {
        for (id, balance) in [(PAYER, OPENING_BALANCE), (AGENT, 0), (PAYEE, 0)] {
            api.open_account(id, balance).await?;
        }
        Ok(Self::default())
    }

    pub async fn send_one(&self, api: &Api) -> Result<()> {
        let number = self.sent.replace(self.sent.get() + 1);
        let id = format!("batch-{number}");
        let is_funded = !number.is_multiple_of(UNFUNDED_EVERY);
        let transfer = |sender: &str, recipient: &str, cents| {
            json!({
                "request_id": id,
                "sender_id": sender,
                "recipient_id": recipient,
                "amount": euros(cents),
                "currency": "EUR",
            })
        };
        let onward = if is_funded { AMOUNT } else { AMOUNT + 1 };
        let transfers = [transfer(PAYER, AGENT, AMOUNT), transfer(AGENT, PAYEE, onward)];
        let batch = json!({"atomic": true, "transfers": transfers});
        let refusal = StatusCode::UNPROCESSABLE_ENTITY;
        let booked = api.post_unless(refusal, "/v1/transfers/batch", &id, &batch).await?;
        ensure!(booked.is_some() == is_funded, "{id} was answered wrongly: {booked:?}");
        if is_funded {
            self.acknowledged.borrow_mut().push(id);
        }
        Ok(())
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        let acknowledged = self.acknowledged.borrow().clone();
        let history: Vec<Entry> = api.list(&format!("/v1/accounts/{AGENT}/transactions")).await?;
        let mut booked: Vec<_> = history.into_iter().map(|entry| entry.request_id).collect();
        let mut expected = [acknowledged.as_slice(); 2].concat();
        booked.sort();
        expected.sort();
        ensure!(
            booked == expected,
            "the legs of {AGENT} are not those of the acknowledged batches"
        );

        let paid = AMOUNT * i64::try_from(acknowledged.len())?;
        for (id, expected) in [(PAYER, OPENING_BALANCE - paid), (AGENT, 0), (PAYEE, paid)] {
            let balance = api.balance(id).await?;
            ensure!(balance == expected, "{id} holds {balance} cents and not {expected}");
        }
        let refused = self.sent.get() - acknowledged.len();
        println!("Atomic batches: {} booked once, {refused} left no leg", acknowledged.len());
        Ok(())
    }
}

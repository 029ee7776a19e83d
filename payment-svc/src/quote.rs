//! Quotes: a price for paying in another currency, fixed until it expires.

pub mod store;

use jiff::{SignedDuration, Timestamp};
use money::Money;
use platform::{Result, audit::Entry, identity::Caller, input};
use proto::payment as message;
use sqlx::PgPool;
use uuid::Uuid;

use crate::{
    account::{self, AccountId},
    ledger::{Exchange, now},
    rates::{
        self,
        rules::{CrossRate, Spread},
    },
    rejection::Rejection,
};

/// What the operator has set for conversions.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub spread: Spread,
    pub lifetime: SignedDuration,
    pub max_rate_age: SignedDuration,
}

#[derive(Debug, Clone)]
pub struct Quote {
    pub id: Uuid,
    pub sender: AccountId,
    pub recipient: AccountId,
    pub source: Money,
    pub target: Exchange,
    pub expires_at: Timestamp,
}

/// `amount` is in the sender's currency. Whether the sender has it is decided on payment.
pub async fn create(
    pool: &PgPool,
    caller: &Caller,
    terms: Terms,
    sender: AccountId,
    recipient: AccountId,
    amount: &str,
) -> Result<Quote> {
    if sender == recipient {
        return Err(Rejection::SelfPayment.into());
    }
    let from = account::store::of_user(pool, &sender).await?.currency;
    let source = input::positive_amount("amount", amount, from)?;
    let to = account::store::of_user(pool, &recipient).await?.currency;
    if from == to {
        return Err(Rejection::SameCurrency(from).into());
    }
    let rates = rates::store::of_pair(pool, [from, to]).await?;
    let now = now();
    let rate = CrossRate::choose(&rates, [from, to], now, terms.max_rate_age)?;
    let target = rate.convert(source, terms.spread)?;
    let expires_at = now + terms.lifetime;
    let quote = Quote { id: Uuid::new_v4(), sender, recipient, source, target, expires_at };
    let shown = message::Quote::from(quote.clone());
    let detail = format!("{} {from} for {} {to}", shown.source_amount, shown.target_amount);
    let entry = Entry::new("quote.created", quote.id).detail(detail).after(&shown);
    let mut transaction = pool.begin().await?;
    store::insert(&mut transaction, &quote).await?;
    entry.record(&mut transaction, caller).await?;
    transaction.commit().await?;
    Ok(quote)
}

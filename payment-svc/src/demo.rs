//! The two accounts of a demo stack.

use money::Money;
use platform::{
    Result,
    identity::{Caller, PAYMENT_SVC},
    input,
};
use sqlx::PgPool;

use crate::{
    account::{self, AccountId},
    ledger::{Instruction, Note, Writer},
};

/// Safe on every start and on every replica: the deposit always has the same request id.
pub async fn add_accounts(pool: &PgPool, writer: &Writer) -> Result<()> {
    let sgd = input::currency("currency", "SGD")?;
    let (first, second) = (AccountId::user("id", "1")?, AccountId::user("id", "2")?);
    let caller = Caller::service(PAYMENT_SVC);
    for id in [&first, &second] {
        account::open(pool, &caller, id, sgd).await?;
    }
    if account::store::of_user(pool, &first).await?.currency != sgd {
        tracing::warn!("account 1 exists in another currency, so it gets no demo money");
        return Ok(());
    }
    let note = Note::new(&caller, "demo-opening-balance".into(), Some("Opening balance".into()))?;
    let amount: Money = input::amount("amount", "1000", sgd)?;
    writer.book(Instruction::deposit(note, first, amount)).await?;
    Ok(())
}

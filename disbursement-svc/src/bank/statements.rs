//! The bank's statements, reports and notices.

pub mod store;

use bank_formats::amounts_like;
use jiff::civil::Date;
use platform::{Result, audit, db::Sql, identity::Caller, input::quoted};
use proto::disbursement::BankStatement;
use serde_json::json;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Bank, Change, accounts,
    entries::{
        self,
        arrival::{Incoming, Source},
    },
    explanations,
    intake::Tally,
    matching, saved_rules,
};

pub const WHAT: &str = "bank statement";

#[derive(sqlx::FromRow)]
pub struct Statement {
    id: Uuid,
    name: String,
    format: String,
    import_id: String,
    written_account: String,
    currency: String,
    opening: Option<i64>,
    closing: Option<i64>,
    closing_on: Option<Sql<Date>>,
    entries: i64,
    credits: i64,
    debits: i64,
    balanced: Option<bool>,
    accepted_by: Option<String>,
    has_gap: bool,
    is_foreign: bool,
    paying_account_id: Option<Uuid>,
}

/// Stores a statement and those of its entries that are new, and gives its id.
pub async fn take(
    db: &mut PgConnection,
    import_id: &str,
    mut sent: bank_formats::Statement,
    tally: &mut Tally,
) -> Result<Uuid> {
    let spelling = accounts::spelling(&sent.account, &sent.currency);
    let account =
        accounts::store::spelled(db, &spelling, &sent.currency).await?.unwrap_or(spelling);
    let entries = std::mem::take(&mut sent.entries).into_iter();
    let incoming: Incoming =
        entries.map(|entry| entries::arrival::read(entry, sent.format)).collect();
    let (count, fingerprint) = (incoming.0.len(), fingerprint(&sent, &incoming));

    if let Some(id) = store::find(db, &fingerprint, &account).await? {
        store::note_import(db, import_id, id, true).await?;
        tally.count(0, count);
        return Ok(id);
    }
    let source = Source {
        statement_id: Uuid::now_v7(),
        account: &account,
        currency: &sent.currency,
        is_trusted: sent.balanced() != Some(false),
    };
    store::insert(db, &source, &sent, &fingerprint, import_id, count).await?;
    store::note_import(db, import_id, source.statement_id, false).await?;
    let new = entries::arrival::take(db, &source, incoming).await?;
    tally.count(new, count - new);
    Ok(source.statement_id)
}

fn fingerprint(sent: &bank_formats::Statement, (bookings, _): &Incoming) -> [u8; 32] {
    let balances = [sent.opening, sent.closing].map(|given| given.map(|it| (it.amount, it.date)));
    let head = json!([sent.format.name(), sent.id, sent.currency, balances]);
    let mut hash = Sha256::new_with_prefix(head.to_string());
    bookings.iter().for_each(|booking| hash.update(&booking.fingerprint));
    hash.finalize().into()
}

/// A person's word that a statement counts although it does not balance.
pub async fn accept(bank: &Bank, caller: &Caller, id: Uuid) -> Result<Statement> {
    let mut change = Change::begin(bank, caller).await?;
    if store::accept(&mut change.db, id, &caller.subject).await? {
        let unmatched = entries::unmatched::Unmatched::so_far(&mut change.db).await?;
        entries::store::release_held(&mut change.db, id).await?;
        matching::match_open_entries(&mut change).await?;
        explanations::invoice::match_entries(&mut change).await?;
        saved_rules::apply_all(&mut change).await?;
        unmatched.announce_new(&mut change.db).await?;
        let entry = audit::Entry::new("bank_statement.accepted", id)
            .detail("although it does not balance")
            .before(&json!({"accepted": false}))
            .after(&json!({"accepted": true}));
        change.record(entry);
    }
    let statement = store::get(&mut change.db, id).await?;
    change.commit().await?;
    Ok(statement)
}

impl Statement {
    /// The code and the detail of each warning that its import gives.
    pub fn doubts(&self) -> Vec<(&'static str, String)> {
        let (name, account) = (quoted(&self.name), quoted(&self.written_account));
        let amount = |minor: i128| amounts_like(&self.currency).format(minor);
        let [opening, closing] = [self.opening, self.closing].map(|it| i128::from(it.unwrap_or(0)));
        let mut doubts = Vec::new();
        if self.balanced == Some(false) && self.accepted_by.is_none() {
            let sum = opening + i128::from(self.credits) - i128::from(self.debits);
            let (sum, closing) = (amount(sum), amount(closing));
            doubts.push((
                "unbalanced",
                format!(
                    "the opening and entries of statement {name} come to {sum}, and it closes at \
                     {closing}; it changes no payment until a person accepts it"
                ),
            ));
        }
        if self.has_gap {
            let opening = amount(opening);
            doubts.push((
                "gap",
                format!(
                    "statement {name} opens at {opening}, which is not the account's last \
                     closing; a statement may be missing"
                ),
            ));
        }
        if self.is_foreign {
            doubts.push((
                "foreign_account",
                format!(
                    "statement {name} is of the account {account}, from which you have not paid; \
                     if it is yours, add it as a paying account or set its statement_account"
                ),
            ));
        }
        doubts
    }
}

impl From<Statement> for BankStatement {
    fn from(statement: Statement) -> Self {
        let like = amounts_like(&statement.currency);
        Self {
            id: statement.id.to_string(),
            statement_id: statement.name,
            format: statement.format,
            import_id: statement.import_id,
            account: statement.written_account,
            currency: statement.currency,
            opening: statement.opening.map(|amount| like.format(amount)),
            closing: statement.closing.map(|amount| like.format(amount)),
            date: statement.closing_on.map(|day| day.to_string()),
            entries: statement.entries.unsigned_abs(),
            credits: like.format(statement.credits),
            debits: like.format(statement.debits),
            balanced: statement.balanced,
            accepted: statement.accepted_by.is_some(),
            gap: statement.has_gap,
            foreign: statement.is_foreign,
            paying_account_id: statement.paying_account_id.map(|id| id.to_string()),
        }
    }
}

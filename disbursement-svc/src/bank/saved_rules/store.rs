//! The SQL for saved rules.

use money::Currency;
use platform::{Result, db::Sql};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use super::{Pattern, Rule};
use crate::{bank::explanations::Subject, database::Columns};

macro_rules! columns {
    () => {
        " id, sequence, kind, is_for_money_in, counterparty, text, created_by,
          (select reference from merchants m where m.id = merchant_id) merchant_reference "
    };
}

impl FromRow<'_, PgRow> for Rule {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            sequence: row.try_get("sequence")?,
            kind: row.word("kind")?,
            is_for_money_in: row.try_get("is_for_money_in")?,
            pattern: Pattern {
                counterparty: row.try_get("counterparty")?,
                text: row.try_get("text")?,
            },
            merchant_reference: row.try_get("merchant_reference")?,
            created_by: row.try_get("created_by")?,
        })
    }
}

pub async fn insert(db: &mut PgConnection, rule: &Rule) -> Result<()> {
    sqlx::query(
        "insert into bank_rules (id, kind, is_for_money_in, counterparty, text, created_by,
                                 merchant_id)
         values ($1, $2, $3, $4, $5, $6, (select id from merchants where reference = $7))",
    )
    .bind(rule.id)
    .bind(<&str>::from(rule.kind))
    .bind(rule.is_for_money_in)
    .bind(&rule.pattern.counterparty)
    .bind(&rule.pattern.text)
    .bind(&rule.created_by)
    .bind(&rule.merchant_reference)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn delete(db: &mut PgConnection, id: Uuid) -> Result<Option<Rule>> {
    let query =
        sqlx::query_as(concat!("delete from bank_rules where id = $1 returning", columns!()));
    Ok(query.bind(id).fetch_optional(db).await?)
}

pub async fn after(db: &mut PgConnection, sequence: i64, limit: i64) -> Result<Vec<Rule>> {
    let query = concat!(
        "select",
        columns!(),
        "from bank_rules where sequence > $1 order by sequence limit $2"
    );
    Ok(sqlx::query_as(query).bind(sequence).bind(limit).fetch_all(db).await?)
}

/// A rule leaves alone what may be a payment of ours, and what a person has unexplained.
pub async fn fitting(
    db: &mut PgConnection,
    rule: &Rule,
    currency: Option<Currency>,
) -> Result<Vec<Subject>> {
    Ok(sqlx::query_as(
        "select e.id entry_id, e.currency, e.booked_on, e.open_amount amount, 1 number
         from bank_entries e join own_accounts using (account, currency)
         where e.status = 'unmatched' and (e.amount > 0) = $1 and ($4 is null or e.currency = $4)
           and strpos(lower(e.counterparty), lower(coalesce($2, ''))) > 0
           and strpos(lower(e.text), lower(coalesce($3, ''))) > 0
           and e.suggestions is null
           and not exists (select from bank_doubts where entry_id = e.id)
           and not exists (select from bank_explanations where entry_id = e.id)
         order by e.sequence",
    )
    .bind(rule.is_for_money_in)
    .bind(&rule.pattern.counterparty)
    .bind(&rule.pattern.text)
    .bind(currency.map(Sql))
    .fetch_all(db)
    .await?)
}

//! The SQL behind a file's warnings.

use std::collections::BTreeMap;

use platform::Result;
use sqlx::PgConnection;
use uuid::Uuid;

#[derive(sqlx::FromRow)]
pub struct Facts {
    pub reference: String,
    pub is_unnamed: bool,
    pub is_new: bool,
    pub is_shared: bool,
    pub came_back: bool,
}

/// `accounts` has each merchant's id, and the account that it is about to be paid to.
pub async fn facts(db: &mut PgConnection, accounts: &BTreeMap<i32, &str>) -> Result<Vec<Facts>> {
    Ok(sqlx::query_as(
        "select m.reference, m.name is null is_unnamed,
                exists (
                    select from unnest(array[m.iban, coalesce(m.bank_code, '') || m.account_number])
                        own (account), lateral (
                        select from merchants where iban = own.account and id <> m.id
                        union all
                        select from merchants
                        where coalesce(bank_code, '') || account_number = own.account
                          and account_number is not null and id <> m.id
                        limit 1) other) is_shared,
                coalesce(m.bank_changed_at > now() - interval '7 days', false) and last.paid is null
                    is_new,
                coalesce(last.returned > coalesce(last.paid, 0), false) came_back
         from unnest($1, $2) payee (id, account)
         join merchants m on m.id = payee.id and m.id = any($1),
         lateral (select max(sequence) filter (where status = 'paid') paid,
                         max(sequence) filter (where status = 'returned') returned
                  from bank_payments
                  where merchant_id = m.id and method = 'bank'
                    -- Where the account was not kept, it is the same unless it has changed since.
                    and coalesce(creditor_account = payee.account, m.bank_changed_at is null)) last",
    )
    .bind(accounts.keys().copied().collect::<Vec<_>>())
    .bind(accounts.values().copied().collect::<Vec<_>>())
    .fetch_all(db)
    .await?)
}

/// The merchants whose unpaid payments in the file would no longer be made as they are.
pub async fn changed_since(db: &mut PgConnection, file_id: Uuid) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select distinct m.reference
         from bank_payments p
         join bank_files f on f.id = p.file_id
         join merchants m on m.id = p.merchant_id
         where p.file_id = $1 and p.status = 'sent'
           and (m.id in (select merchant_id from held_merchants)
                or m.bank_changed_at > f.created_at
                or f.downloaded_at is null and p.end_to_end_id in (
                    select payment from payment_attempts
                    where disbursement in (select reference from disbursements_in_doubt)))",
    )
    .bind(file_id)
    .fetch_all(db)
    .await?)
}

//! The SQL for merchants.

use money::Currency;
use platform::{
    Result,
    copy::column,
    db::{Sql, turns},
    page::Page,
};
use rules::{
    contract::Contract, minimum_fee::MinimumFee, reserve::Reserve, schedule::Schedule,
    settlement::Progress, vat::Vat,
};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection, PgExecutor, Postgres, QueryBuilder, Row, postgres::PgRow};

use super::{
    Merchant,
    bank_details::BankDetails,
    holds::Holds,
    identity::Identity,
    terms::{self, Terms},
};
use crate::database::Columns;

/// Postgres takes 65,535 values in one statement.
const MERCHANTS_PER_STATEMENT: usize = 1000;

/// The columns that a change of terms writes, in the order of `insert_statement`.
macro_rules! term_columns {
    () => {
        "external_id, email, currency, live_on, frequency, payout_day, payout_delay_days,
         minimum_monthly_fee, minimum_fee_mode, reserve_rate, reserve_days, vat_rate, vat_category,
         ends_on, name, iban, bic, legal_name, street, postcode, city, country, vat_id, tax_id,
         tax_country, registration_number, date_of_birth, account_number, bank_code, minimum_payout"
    };
}

macro_rules! select_merchants {
    ($rest:literal) => {
        concat!(
            "select id, key, code, reference, coalesce(person_hold, false) person_hold, return_hold,
                    hold_reason, hold_note, coalesce(hold_locked, false) hold_locked,
                    assessed_through, debt, line,
                    (select run_through from merchant_progress where merchant_id = m.id),
                    (select import_id from intakes where id = m.intake_id) import_id, ",
            term_columns!(),
            " from merchants m left join merchant_holds h on h.merchant_id = m.id ",
            $rest
        )
    };
}

impl FromRow<'_, PgRow> for Merchant {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            key: row.try_get("key")?,
            code: row.try_get("code")?,
            terms: Terms {
                reference: row.try_get("reference")?,
                external_id: row.try_get("external_id")?,
                email: row.try_get("email")?,
                currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
                contract: contract(row)?,
                minimum_payout: row.try_get("minimum_payout")?,
                bank: BankDetails::from_row(row)?,
                identity: Identity::from_row(row)?,
            },
            holds: Holds::from_row(row)?,
            progress: Progress {
                run_through: row.optional_date("run_through")?,
                assessed_through: row.optional_date("assessed_through")?,
                debt: row.try_get("debt")?,
            },
            import_id: row.try_get("import_id")?,
            line: row.try_get("line")?,
        })
    }
}

fn contract(row: &PgRow) -> sqlx::Result<Contract> {
    Ok(Contract {
        schedule: Schedule {
            live_on: row.date("live_on")?,
            frequency: row.word("frequency")?,
            chosen_day: row.try_get("payout_day")?,
            delay_days: row.try_get("payout_delay_days")?,
        },
        minimum_fee: MinimumFee {
            minimum: row.try_get("minimum_monthly_fee")?,
            mode: row.word("minimum_fee_mode")?,
        },
        reserve: Reserve { rate: row.rate("reserve_rate")?, days: row.try_get("reserve_days")? },
        vat: Vat { rate: row.rate("vat_rate")?, category: row.word("vat_category")? },
        ends_on: row.optional_date("ends_on")?,
    })
}

pub async fn by_keys(database: impl PgExecutor<'_>, keys: &[String]) -> Result<Vec<Merchant>> {
    Ok(sqlx::query_as(select_merchants!("where key = any($1)"))
        .bind(keys)
        .fetch_all(database)
        .await?)
}

#[derive(Clone, FromRow)]
pub struct Brief {
    pub id: i32,
    pub key: String,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
}

pub async fn brief_by_keys(database: impl PgExecutor<'_>, keys: &[String]) -> Result<Vec<Brief>> {
    let query = sqlx::query_as("select id, key, currency from merchants where key = any($1)");
    Ok(query.bind(keys).fetch_all(database).await?)
}

/// In id order.
pub async fn by_ids(connection: &mut PgConnection, ids: &[i32]) -> Result<Vec<Merchant>> {
    let query = sqlx::query_as(select_merchants!("where id = any($1) order by id"));
    Ok(query.bind(ids).fetch_all(connection).await?)
}

/// In id order, as every other locker of several merchants, so that none deadlocks. Only a later
/// statement sees all that the holder before has committed.
pub async fn lock(transaction: &mut PgConnection, ids: &[i32]) -> Result<()> {
    sqlx::query("select from merchants where id = any($1) order by id for no key update")
        .bind(ids)
        .execute(transaction)
        .await?;
    Ok(())
}

/// For a request, of which any number may find the merchant in the hands of a file or a run.
pub async fn lock_one(transaction: &mut PgConnection, id: i32) -> Result<()> {
    let attempt = sqlx::query("select from merchants where id = $1 for no key update skip locked");
    if attempt.bind(id).fetch_optional(&mut *transaction).await?.is_none() {
        let query = sqlx::query("select from merchants where id = $1 for no key update");
        turns::wait_for_lock(query.bind(id).execute(transaction)).await?;
    }
    Ok(())
}

pub async fn lock_all(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query(
        "select count(*) from (select from merchants order by id for no key update) locked",
    )
    .execute(transaction)
    .await?;
    Ok(())
}

#[derive(Debug, Default)]
pub struct Filter<'a> {
    pub id: Option<i32>,
    /// Text that the reference, name or email holds.
    pub search: Option<&'a str>,
    pub on_hold: Option<bool>,
}

macro_rules! passes_filter {
    () => {
        "id > $1 and ($3 is null or id = $3)
         and ($4 is not true or id = any(array(select merchant_id from held_merchants)))
         and ($4 is not false or id not in (select merchant_id from held_merchants))
         and ($5 is null or strpos(key, $5) > 0 or strpos(lower(concat_ws(' ', name, email)), $5) > 0)"
    };
}

pub async fn page(
    database: impl PgExecutor<'_>,
    filter: &Filter<'_>,
    page: &Page<i32>,
) -> Result<Vec<Merchant>> {
    let query = match filter.search {
        None => concat!(select_merchants!("where "), passes_filter!(), " order by id limit $2"),
        // The blocks are looked into in order, until the page is full.
        Some(_) => concat!(
            select_merchants!("where id = any(array("),
            "select found.id
             from (select distinct first_id from merchant_texts
                   where first_id + 31 > $1 and strpos(text, $5) > 0
                   order by first_id offset 0) block,
                  lateral (select id from merchants
                           where id between first_id and first_id + 31 and ",
            passes_filter!(),
            " order by id offset 0) found limit $2)) order by id"
        ),
    };
    Ok(sqlx::query_as(query)
        .bind(page.after.unwrap_or(0))
        .bind(page.fetch())
        .bind(filter.id)
        .bind(filter.on_hold)
        .bind(filter.search.map(str::to_lowercase))
        .fetch_all(database)
        .await?)
}

/// Terms to store, with the line of the file that they came from.
pub struct Change {
    pub terms: Terms,
    pub line: Option<i32>,
}

/// Says whether the merchant is new. If not, nothing changes.
pub async fn insert(transaction: &mut PgConnection, terms: Terms) -> Result<bool> {
    let mut statement = insert_statement(&[Change { terms, line: None }], None);
    statement.push(" on conflict (key) do nothing");
    Ok(statement.build().execute(transaction).await?.rows_affected() == 1)
}

/// Adds merchants, and gives those that exist these terms.
pub async fn save(
    transaction: &mut PgConnection,
    changes: &[Change],
    intake_id: Option<i64>,
) -> Result<()> {
    for chunk in changes.chunks(MERCHANTS_PER_STATEMENT) {
        save_chunk(transaction, chunk, intake_id).await?;
    }
    Ok(())
}

async fn save_chunk(
    transaction: &mut PgConnection,
    changes: &[Change],
    intake_id: Option<i64>,
) -> Result<()> {
    let mut statement = insert_statement(changes, intake_id);
    statement.push(
        " on conflict (key) do update
          set line = coalesce(excluded.line, m.line),
              intake_id = coalesce(excluded.intake_id, m.intake_id),
              bank_changed_at = case
                  when (m.name, m.iban, m.bic, m.account_number, m.bank_code) is distinct from
                       (excluded.name, excluded.iban, excluded.bic, excluded.account_number,
                        excluded.bank_code)
                  then clock_timestamp() else m.bank_changed_at end",
    );
    for column in term_columns!().split(',').map(str::trim) {
        statement.push(format!(", {column} = excluded.{column}"));
    }
    statement.build().persistent(false).execute(transaction).await?;
    Ok(())
}

fn insert_statement(changes: &[Change], intake_id: Option<i64>) -> QueryBuilder<Postgres> {
    let mut statement = QueryBuilder::new(concat!(
        "insert into merchants as m (key, code, reference, intake_id, line, ",
        term_columns!(),
        ") "
    ));
    statement.push_values(changes, |mut row, Change { terms, line }| {
        let Terms {
            reference,
            external_id,
            email,
            currency,
            contract,
            minimum_payout,
            bank,
            identity,
        } = terms;
        let Contract { schedule, minimum_fee, reserve, vat, ends_on } = contract;
        let key = reference.to_lowercase();
        row.push_bind(&key)
            .push_bind(terms::code(&key))
            .push_bind(reference)
            .push_bind(intake_id)
            .push_bind(line)
            .push_bind(external_id)
            .push_bind(email)
            .push_bind(currency.code())
            .push_bind(Sql(schedule.live_on))
            .push_bind(schedule.frequency.to_string())
            .push_bind(schedule.chosen_day)
            .push_bind(schedule.delay_days)
            .push_bind(minimum_fee.minimum)
            .push_bind(minimum_fee.mode.to_string())
            .push_bind(Decimal::from(reserve.rate))
            .push_bind(reserve.days)
            .push_bind(Decimal::from(vat.rate))
            .push_bind(vat.category.to_string())
            .push_bind(ends_on.map(Sql))
            .push_bind(&bank.name)
            .push_bind(&bank.iban)
            .push_bind(&bank.bic)
            .push_bind(&identity.legal_name)
            .push_bind(&identity.street)
            .push_bind(&identity.postcode)
            .push_bind(&identity.city)
            .push_bind(&identity.country)
            .push_bind(&identity.vat_id)
            .push_bind(&identity.tax_id)
            .push_bind(&identity.tax_country)
            .push_bind(&identity.registration_number)
            .push_bind(identity.date_of_birth)
            .push_bind(&bank.account_number)
            .push_bind(&bank.bank_code)
            .push_bind(minimum_payout);
    });
    statement
}

/// Each is a merchant's id, and where a run has got to with it.
pub async fn save_progress(transaction: &mut PgConnection, all: &[(i32, Progress)]) -> Result<()> {
    sqlx::query(
        "update merchants m
         set run_through = p.run_through, assessed_through = p.assessed_through, debt = p.debt
         from unnest($1, $2, $3, $4) p (id, run_through, assessed_through, debt)
         where m.id = p.id and m.id = any($1)",
    )
    .bind(column(all, |&(id, _)| id))
    .bind(column(all, |(_, progress)| progress.run_through.map(Sql)))
    .bind(column(all, |(_, progress)| progress.assessed_through.map(Sql)))
    .bind(column(all, |(_, progress)| progress.debt))
    .execute(transaction)
    .await?;
    Ok(())
}

/// Whether anything is stored in the merchant's currency.
pub async fn has_amounts(transaction: &mut PgConnection, id: i32) -> Result<bool> {
    Ok(sqlx::query_scalar(
        "select exists (select from lots where merchant_id = $1)
             or exists (select from plans where merchant_id = $1)
             or exists (select from adjustments where merchant_id = $1 and disbursement is null)
             or exists (select from merchant_months
                        where merchant_id = $1 and (minimum > 0 or disbursements > 0))",
    )
    .bind(id)
    .fetch_one(transaction)
    .await?)
}

pub async fn any_held(transaction: &mut PgConnection, ids: &[i32]) -> Result<bool> {
    let query = sqlx::query_scalar(
        "select exists (select from held_merchants where merchant_id = any($1))",
    );
    Ok(query.bind(ids).fetch_one(transaction).await?)
}

/// All but the hold of a return.
pub async fn set_holds(transaction: &mut PgConnection, id: i32, holds: &Holds) -> Result<()> {
    sqlx::query(
        "insert into merchant_holds
             (merchant_id, merchant_reference, person_hold, hold_reason, hold_note, hold_locked)
         select id, reference, $2, $3, $4, $5 from merchants where id = $1
         on conflict (merchant_id) do update
         set person_hold = $2, hold_reason = $3, hold_note = $4, hold_locked = $5",
    )
    .bind(id)
    .bind(holds.person_hold)
    .bind(&holds.hold_reason)
    .bind(&holds.hold_note)
    .bind(holds.hold_locked)
    .execute(transaction)
    .await?;
    Ok(())
}

pub async fn lift_return_hold(transaction: &mut PgConnection, id: i32) -> Result<()> {
    let query = sqlx::query("update merchants set return_hold = null where id = $1");
    query.bind(id).execute(transaction).await?;
    Ok(())
}

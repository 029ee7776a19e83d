//! The SQL for invoices.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, page::Page};
use rules::{invoice::Charges, vat::Vat};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::{
    AssertSqlSafe, FromRow, PgConnection, PgExecutor, PgPool, Row, postgres::PgRow, types::Json,
};
use uuid::Uuid;

use super::{Filter, Invoice, record::Frozen};
use crate::{
    database::{Columns, direction, parse_word},
    merchants::identity::Identity,
};

macro_rules! select_invoices {
    ($rest:literal) => {
        concat!(
            "select i.id, i.sequence, i.number, i.kind, i.period_id, i.month, i.merchant_id,
                    i.revision, i.reason, i.issued_on, i.issued_by, i.due_on, i.currency, i.seller,
                    i.buyer, i.charges, i.taken, i.paid_before, i.late_vat,
                    s.status, s.outstanding, s.paid_on, s.cancelled_by,
                    earlier.number earlier_number, earlier.issued_on earlier_issued_on,
                    (select reference from merchants where id = i.merchant_id) merchant_reference
             from invoices i
             join lateral (select status, outstanding, paid_on, cancelled_by
                           from invoice_standings where id = i.id limit 1) s on true
             left join lateral (
                 select number, issued_on from invoices e
                 where (e.merchant_id, e.month) = (i.merchant_id, i.month)
                   and e.revision < i.revision and e.reason is null
                 order by e.revision desc limit 1) earlier on true ",
            $rest
        )
    };
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCharges {
    vat_rate: String,
    vat_category: String,
    commission: i64,
    minimum_fees: i64,
    other_fees: i64,
    vat: i64,
}

fn stored(charges: &Charges) -> StoredCharges {
    let &Charges { terms, commission, minimum_fees, other_fees, vat } = charges;
    let (vat_rate, vat_category) = (terms.rate.to_string(), terms.category.to_string());
    StoredCharges { vat_rate, vat_category, commission, minimum_fees, other_fees, vat }
}

fn charges(row: &PgRow) -> sqlx::Result<Vec<Charges>> {
    let Json::<Vec<StoredCharges>>(all) = row.try_get("charges")?;
    let read = |one: StoredCharges| {
        let StoredCharges { commission, minimum_fees, other_fees, vat, .. } = one;
        let terms =
            Vat { rate: parse_word(&one.vat_rate)?, category: parse_word(&one.vat_category)? };
        Ok(Charges { terms, commission, minimum_fees, other_fees, vat })
    };
    all.into_iter().map(read).collect()
}

impl FromRow<'_, PgRow> for Invoice {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let (Json(seller), Json(buyer)) = (row.try_get("seller")?, row.try_get("buyer")?);
        let earlier_number: Option<String> = row.try_get("earlier_number")?;
        Ok(Self {
            frozen: Frozen {
                id: row.try_get("id")?,
                sequence: row.try_get("sequence")?,
                number: row.try_get("number")?,
                kind: row.word("kind")?,
                period_id: row.try_get("period_id")?,
                month: row.date("month")?,
                merchant_id: row.try_get("merchant_id")?,
                revision: row.try_get("revision")?,
                reason: row.try_get("reason")?,
                issued_on: row.date("issued_on")?,
                issued_by: row.try_get("issued_by")?,
                due_on: row.optional_date("due_on")?,
                currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
                seller,
                buyer,
                charges: charges(row)?,
                taken: row.try_get("taken")?,
                paid_before: row.try_get("paid_before")?,
                late_vat: row.try_get("late_vat")?,
            },
            merchant_reference: row.try_get("merchant_reference")?,
            status: row.word("status")?,
            outstanding: row.try_get("outstanding")?,
            paid_on: row.optional_date("paid_on")?,
            cancelled_by: row.try_get("cancelled_by")?,
            earlier: earlier_number.zip(row.optional_date("earlier_issued_on")?),
        })
    }
}

/// By its id or its number.
pub async fn find(database: impl PgExecutor<'_>, name: &str) -> Result<Option<Invoice>> {
    let query = sqlx::query_as(select_invoices!("where i.id = $1 or i.number = $2"));
    let query = query.bind(name.parse::<Uuid>().ok()).bind(name.to_ascii_uppercase());
    Ok(query.fetch_optional(database).await?)
}

pub async fn page(pool: &PgPool, filter: &Filter, page: &Page<i64>) -> Result<Vec<Invoice>> {
    let (beyond, order) = direction(filter.newest_first);
    let query = format!(
        "{} and ($1 is null or i.sequence {beyond} $1) order by i.sequence {order} limit $5",
        select_invoices!(
            "where ($2 is null or i.merchant_id = $2) and ($3 is null or i.month = $3)
               and ($4 is null or s.status = $4 and ($4 <> 'open' or i.due <> 0 or i.revision > 1))"
        )
    );
    Ok(sqlx::query_as(AssertSqlSafe(query))
        .bind(page.after)
        .bind(filter.merchant_id)
        .bind(filter.month.map(Sql))
        .bind(filter.status.map(|status| status.to_string()))
        .bind(page.fetch())
        .fetch_all(pool)
        .await?)
}

pub async fn last_sequence(transaction: &mut PgConnection) -> Result<i64> {
    let query = sqlx::query_scalar("select coalesce(max(sequence), 0) from invoices");
    Ok(query.fetch_one(transaction).await?)
}

/// None where the month is not closed.
pub async fn closed_period(transaction: &mut PgConnection, month: Date) -> Result<Option<i32>> {
    let query = sqlx::query_scalar(
        "select id from periods
         where month = $1 and closed_at is not null and reopened_at is null",
    );
    Ok(query.bind(Sql(month)).fetch_optional(transaction).await?)
}

pub async fn is_invoiced(transaction: &mut PgConnection, period_id: i32) -> Result<bool> {
    let query = sqlx::query_scalar("select exists (select from invoices where period_id = $1)");
    Ok(query.bind(period_id).fetch_one(transaction).await?)
}

pub async fn merchant_code(transaction: &mut PgConnection, merchant_id: i32) -> Result<String> {
    let query = sqlx::query_scalar("select code from merchants where id = $1");
    Ok(query.bind(merchant_id).fetch_one(transaction).await?)
}

/// A merchant as it is now, with what a month's close froze of its charges.
pub struct Charged {
    pub merchant_id: i32,
    pub reference: String,
    pub code: String,
    pub identity: Identity,
    pub vat: Vat,
    pub currency: Currency,
    pub charges: Vec<Charges>,
    pub taken: i64,
    /// Against invoices that were cancelled.
    pub paid: i64,
    /// Of its latest document for the month, or 0.
    pub revision: i32,
}

impl Charged {
    pub fn has_invoice(&self) -> bool {
        self.revision % 2 == 1
    }
}

/// The next merchants that were charged, out of `span` ids. A range of ids, unlike a limit, costs
/// the same whatever plan Postgres picks for a table that a close has only just filled.
pub async fn charged(
    transaction: &mut PgConnection,
    period_id: i32,
    month: Date,
    after: i32,
    span: i32,
) -> Result<Vec<Charged>> {
    let read = |row: PgRow| {
        Ok(Charged {
            merchant_id: row.try_get("merchant_id")?,
            reference: row.try_get("reference")?,
            code: row.try_get("code")?,
            identity: Identity::from_row(&row)?,
            vat: Vat { rate: row.rate("vat_rate")?, category: row.word("vat_category")? },
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            charges: charges(&row)?,
            taken: row.try_get("taken")?,
            paid: row.try_get("paid")?,
            revision: row.try_get("revision")?,
        })
    };
    let query = sqlx::query(
        "with next as materialized (
             select min(merchant_id) id from period_charges where period_id = $1 and merchant_id > $3
         ), charged as (
             select merchant_id, min(currency) currency, sum(net_taken + vat_taken)::int8 taken,
                    jsonb_agg(jsonb_build_object(
                        'vat_rate', vat_rate::text, 'vat_category', vat_category,
                        'commission', commission, 'minimum_fees', minimum_fees,
                        'other_fees', other_fees, 'vat', vat)
                        order by vat_rate desc, vat_category) charges
             from period_charges
             where period_id = $1 and merchant_id >= (select id from next)
               and merchant_id < (select id::int8 + $4 from next)
             group by merchant_id
         )
         select c.merchant_id, c.currency, c.taken, c.charges, m.reference, m.code, m.vat_rate,
                m.vat_category, m.legal_name, m.street, m.postcode, m.city, m.country, m.vat_id,
                m.tax_id, m.tax_country, m.registration_number, m.date_of_birth,
                (select coalesce(max(revision), 0) from invoices
                 where merchant_id = c.merchant_id and month = $2) revision,
                (select coalesce(sum(amount), 0)::int8 from invoice_payments
                 where merchant_id = c.merchant_id and month = $2) paid
         from charged c join merchants m on m.id = c.merchant_id
         order by c.merchant_id",
    );
    let query = query.bind(period_id).bind(Sql(month)).bind(after).bind(span);
    Ok(query.try_map(read).fetch_all(transaction).await?)
}

/// Gives them as they then stand. Each has the key of the posting of its late VAT, if it has any.
pub async fn insert(
    transaction: &mut PgConnection,
    documents: &[Frozen],
    posting_keys: &[String],
) -> Result<Vec<Invoice>> {
    let row = |(one, posting_key): (&Frozen, &String)| {
        json!({
            "id": one.id, "sequence": one.sequence, "number": one.number,
            "kind": one.kind.to_string(), "period_id": one.period_id, "month": one.month,
            "merchant_id": one.merchant_id, "revision": one.revision, "reason": one.reason,
            "issued_on": one.issued_on, "issued_by": one.issued_by, "due_on": one.due_on,
            "currency": one.currency.code(), "seller": one.seller, "buyer": one.buyer,
            "charges": one.charges.iter().map(stored).collect::<Vec<_>>(),
            "net": one.net(), "vat": one.vat(), "taken": one.taken,
            "paid_before": one.paid_before, "late_vat": one.late_vat, "posting_key": posting_key,
        })
    };
    let rows: Vec<Value> = documents.iter().zip(posting_keys).map(row).collect();
    let sequences: Vec<i64> = sqlx::query_scalar(
        "insert into invoices (id, sequence, number, kind, period_id, month, merchant_id, revision,
                               reason, issued_on, issued_by, due_on, currency, seller, buyer,
                               charges, net, vat, taken, paid_before, late_vat, late_vat_booked_on)
         select id, sequence, number, kind, period_id, month, merchant_id, revision, reason,
                issued_on, issued_by, due_on, currency, seller, buyer, charges, net, vat, taken,
                paid_before, late_vat,
                (select booked_on from postings where key = given ->> 'posting_key')
         from jsonb_array_elements($1) given, jsonb_populate_record(null::invoices, given)
         returning sequence",
    )
    .bind(Json(rows))
    .fetch_all(&mut *transaction)
    .await?;
    let query = sqlx::query_as(select_invoices!("where i.sequence = any($1) order by i.sequence"));
    Ok(query.bind(sequences).fetch_all(transaction).await?)
}

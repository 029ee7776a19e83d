//! Verify fails for rows that were changed by hand, and for nothing else.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use sqlx::{AssertSqlSafe, PgPool};

use super::{IBAN, Office, simple_bank::Bank, text};

/// Table, the change to its rows (or none, to delete them), which rows, and a name that verify
/// must give. `ADA` stands for the reference of ada's first disbursement.
type Tampering = (&'static str, &'static str, &'static str, &'static str);

const OF_DISBURSEMENTS: &[Tampering] = &[
    ("orders", "amount = amount + 1", "key = 'a1'", "a1"),
    ("orders", "fee = fee - 1", "key = 'unpaid'", "unpaid"),
    ("orders", "amount = 3000 - amount, fee = 30 - fee", "key in ('c1', 'c2')", "c2"),
    ("orders", "day = day - 1", "key = 'a1'", "ADA"),
    ("orders", "", "key = 'a1'", "a1"),
    ("lots", "gross = gross + 1", "gross = 2019", "ADA"),
    ("lots", "fees = fees + 1", "day = '2024-04-05'", "2024-04-05"),
    ("lots", "", "gross = 2019", "ADA"),
    ("lot_lines", "lines = substr(lines, 2)", "true", "ADA"),
    ("lot_lines", "", "true", "a1"),
    ("unpaid_lots", "", "true", "2024-04-05"),
    ("paid_lots", "", "disbursement = 'ADA'", "ADA"),
    ("plans", "tier_rates[1] = 0.02", "merchant_id is null", "a1"),
    ("plans", "tier_rates[1] = 0.03", "basis = 'payout'", "commission line"),
    ("disbursements", "gross = gross + 1, amount = amount + 1", "reference = 'ADA'", "ADA"),
    ("disbursements", "gross = gross + 1, fees = fees + 1", "reference = 'ADA'", "ADA"),
    ("disbursements", "debt_in = debt_in + 1, debt_out = debt_out + 1", "debt_out > 0", "debt"),
    ("disbursements", "status = 'paid'", "reference = 'ADA'", "ADA"),
    ("disbursements", "", "amount = 0", "is missing"),
    ("payout_commissions", "fee = fee + 1", "true", "fees"),
    ("payout_commissions", "gross = gross + 1", "true", "commission line"),
    ("payout_commissions", "", "true", "commission line"),
    ("refunds", "amount = amount - 1", "true", "refunds"),
    ("refunds", "", "true", "has no lines"),
    ("merchants", "debt = debt + 1", "reference = 'bo'", "merchant bo"),
    ("merchants", "run_through = '2024-01-02'", "reference = 'bo'", "merchant bo"),
    ("merchants", "assessed_through = null", "reference = 'cy'", "merchant cy"),
    ("merchant_months", "amount_disbursed = amount_disbursed + 1", "true", "2024-03"),
    ("merchant_months", "commission = commission + 1", "true", "2024-03"),
    ("merchant_months", "minimum = minimum + 1", "mode = 'deduct'", "2024-03"),
    ("merchant_months", "", "minimum > 0", "merchant cy"),
    ("fee_entries", "amount = amount + 1", "true", "merchant cy"),
    ("fee_entries", "", "true", "merchant cy"),
    ("month_totals", "order_fees = order_fees + 1", "true", "all merchants"),
    ("run_totals", "amount = amount + 1", "true", "sum of its tasks"),
    ("run_tasks", "amount = amount + 1", "amount = 1999", "merchant ada"),
    ("merchant_months", "minimum = minimum + 5000", "mode = 'record'", "merchant ada"),
    ("intakes", "accepted = accepted + 1", "kind = 'orders'", "import"),
    ("postings", "legs = jsonb_set(legs, '{0, change}', '1')", "key like 'd%ADA'", "ADA"),
    ("postings", "effective_date = effective_date - 1", "key like 'd%ADA'", "ADA"),
    ("postings", "", "key = 'bank-out:ADA-1'", "bank-out:ADA-1"),
    ("bank_payments", "amount = amount + 1", "end_to_end_id = 'ADA-1'", "ADA-1"),
    ("bank_payments", "", "end_to_end_id = 'ADA-1'", "ADA"),
    ("bank_payments", "debit_entry = null", "true", "bank entry"),
    ("bank_payments", "charge = charge + 1", "charge > 0", "bank-charge"),
    ("payment_attempts", "amount = amount - 1", "disbursement = 'ADA'", "ADA-1"),
    ("payment_attempts", "sent_on = sent_on - 1", "disbursement = 'ADA'", "ADA-1"),
    ("payment_attempts", "", "disbursement = 'ADA'", "ADA"),
    ("bank_statements", "closing = closing + 1", "true", "bank statement"),
    ("bank_entries", "amount = amount - 1", "amount < 0", "bank statement"),
    ("bank_explanations", "kind = 'other'", "true", "bank-entry"),
    ("bank_explanations", "", "true", "bank entry"),
    ("bank_files", "total = total + 1", "true", "bank file"),
    ("bank_files", "execution_date = execution_date + 1", "true", "bank file"),
    ("bank_files", "debtor_iban = 'NL91ABNA0417164300'", "true", "bank file"),
    ("bank_file_chunks", "data = set_byte(data, 500, 0)", "format = 'xml'", "XML"),
    ("bank_file_chunks", "data = set_byte(data, 100, 0)", "format = 'csv'", "CSV"),
    ("bank_file_chunks", "", "true", "XML"),
];

const OF_THE_LEDGER: &[Tampering] = &[
    ("accounts", "balance = balance + 1", "id = 'merchant:ada'", "merchant:ada"),
    ("accounts", "", "id = 'merchant:ada'", "ADA"),
    ("entries", "change = change + 1", "change = 1999 and balance_after = 1999", "ADA"),
    ("entries", "", "change = -2019", "ADA"),
    ("transactions", "amount = amount + 1", "request_id = 'disbursement:ADA'", "ADA"),
    ("transactions", "", "request_id = 'bank-out:ADA-1'", "ADA-1"),
];

/// Has rows in every table that holds money.
async fn busy_office() -> Office {
    let office = Office::with_two_shops(&[]).await;
    office.shop("cy", json!({"minimum_monthly_fee": "15", "minimum_fee_mode": "deduct"})).await;
    office.shop("di", json!({})).await;
    let plan = json!({
        "merchant_reference": "di", "effective_from": "2024-01-01", "basis": "payout",
        "tiers": [{"from": "0", "rate": "0.02"}],
    });
    office.admin.post("/v1/plans", plan).await.expect(201);
    let orders = "id,merchant_reference,amount,created_at\nc1,cy,10,2024-03-06\n\
        c2,cy,20,2024-03-06\nc3,cy,80,2024-04-01\nd1,di,70,2024-03-06\nunpaid,ada,5,2024-04-05\n";
    office.admin.import("orders", "", orders).await.expect(200);
    let refund = json!({"id": "r", "order_id": "b1", "amount": "50", "created_at": "2024-03-09"});
    office.admin.post("/v1/refunds", refund).await.expect(201);
    office.run("2024-04-02").await;
    let mut bank = Bank::new(IBAN, "EUR");
    let order = bank.read(&office.download(&office.file("k").await).await.text());
    bank.debit(&order.transfers[1]);
    bank.send_back(&order.transfers[1], 100);
    bank.book_other(-250, "Account fee");
    office.hear(&bank.statement()).await;
    let fee = office.admin.list("/v1/bank-entries?status=unmatched").await.remove(0);
    let explain = format!("/v1/bank-entries/{}/explain", text(&fee["id"]));
    office.admin.post(&explain, json!({"kind": "bank_charge"})).await.expect(200);
    office
}

async fn execute(database: &PgPool, sql: String) -> u64 {
    let done = sqlx::raw_sql(AssertSqlSafe(sql.as_str())).execute(database).await;
    done.unwrap_or_else(|error| panic!("{sql}: {error}")).rows_affected()
}

/// Makes the change, and gives the statement that undoes it.
async fn tamper(database: &PgPool, table: &str, change: &str, rows: &str) -> String {
    let columns: String = sqlx::query_scalar(
        "select string_agg(attname, ', ') from pg_attribute
         where attrelid = $1::regclass and attnum > 0 and attgenerated = '' and not attisdropped",
    )
    .bind(table)
    .fetch_one(database)
    .await
    .unwrap();
    execute(database, format!("create table saved as select {columns} from {table}")).await;
    let sql = match change {
        "" => format!("delete from {table} where {rows}"),
        _ => format!("update {table} set {change} where {rows}"),
    };
    assert!(execute(database, sql).await > 0, "no row of {table} has {rows}");
    // One statement, since foreign keys are checked at the end of each.
    format!(
        "with gone as (delete from {table} returning 1)
         insert into {table} ({columns}) overriding system value
         select * from saved where (select count(*) from gone) >= 0;
         drop table saved"
    )
}

#[tokio::test]
async fn a_row_altered_or_deleted_in_either_database_fails_verify_by_name() {
    let office = busy_office().await;
    let ada = office.disbursement("ada").await;
    let filled = |template: &str| template.replace("ADA", text(&ada["reference"]));
    for (service, cases) in [("disbursement-svc", OF_DISBURSEMENTS), ("payment-svc", OF_THE_LEDGER)]
    {
        let database = office.database(service);
        for (table, change, rows, named) in cases {
            assert_eq!(office.complaints().await, "", "before {table}: {change}");
            let undo = tamper(&database, table, change, &filled(rows)).await;
            let complaints = office.complaints().await;
            assert!(complaints.contains(&filled(named)), "{table}: {change}: {complaints:?}");
            execute(&database, undo).await;
        }
    }
}

#[tokio::test]
async fn verify_raises_no_false_alarm_while_work_goes_on() {
    let office = Office::with_two_shops(&["--replicas", "2"]).await;
    let done = AtomicBool::new(false);
    let work = async {
        for day in 6..16 {
            let day = format!("2024-03-{day:02}");
            let rows = (0..40).map(|n| format!("{day}-{n},{},9.99,{day}\n", ["ada", "bo"][n % 2]));
            let orders =
                format!("id,merchant_reference,amount,created_at\n{}", rows.collect::<String>());
            let (imported, ()) =
                tokio::join!(office.admin.import("orders", "", orders), office.run(&day));
            imported.expect(200);
            office.settle(&office.file(&day).await, "cancel", json!({})).await.expect(200);
        }
        done.store(true, Ordering::Relaxed);
    };
    let watch = async || {
        while !done.load(Ordering::Relaxed) {
            let verification = office.admin.get("/v1/audit/verify").await.expect(200);
            assert_eq!(verification["ok"], true, "{verification}");
        }
    };
    tokio::join!(work, watch(), watch());
    assert_eq!(office.complaints().await, "");
}

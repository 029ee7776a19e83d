//! Edits with psql, and what verify says of them.

use serde_json::json;
use testkit::{Stack, eventually};

use super::{IBAN, OTHER_IBAN, busy_stack, change_merchant, complaints, digest, psql, text};

/// Database, table, the change to its rows (or none, to delete them), which rows, and SQL for the
/// name that verify must give.
type Edit = (&'static str, &'static str, &'static str, &'static str, &'static str);

/// The edits of one round are made together, so each must be named for itself.
#[rustfmt::skip]
const ROUNDS: &[&[Edit]] = &[
    &[
        ("auth", "api_keys", "role = 'admin'", "subject = 'otto'", "id || ' was changed (role'"),
        ("auth", "api_keys", "revoked_at = null", "subject = 'gone'", "id || ' was changed (revocation)'"),
        ("auth", "audit_log", "", "action = 'api_key.revoked'", "sequence || ' was deleted'"),
        ("payment", "transactions", "message = 'Gift'", "request_id = 'rent'", "id"),
        ("payment", "transactions", "request_id = 'other'", "request_id = 'deposit'", "id"),
        ("payment", "rates", "rate = 200", "true", "'EUR/JPY'"),
        ("payment", "quotes", "target_amount = 99999", "source_amount = 700", "id"),
        ("disbursement", "refunds", "amount = 1", "key = 'r1'", "'refunds, r1 was changed'"),
        ("disbursement", "merchants", "iban = 'NL91ABNA0417164300'", "key = 'ada'", "'ada was changed (bank details)'"),
        ("disbursement", "merchants", "frequency = 'WEEKLY'", "key = 'bo'", "'bo was changed (terms)'"),
        ("disbursement", "plans", "tier_rates = '{0}'", "merchant_id is not null", "'plans, ' || id"),
        ("disbursement", "bank_files", "status = 'paid'", "true", "'bank_files, ' || id"),
        ("import", "collections", "amount = 1", "true", "encode(hash, 'hex')"),
        ("import", "payers", "public_key = 'mine'", "true", "'payers, 2 was changed'"),
    ],
    &[
        ("payment", "transactions", "", "request_id = 'aside'", "id || ' was deleted'"),
        ("disbursement", "merchant_holds", "person_hold = false", "merchant_reference = 'bo'", "'bo was changed (holds)'"),
        ("disbursement", "merchants", "run_through = '2024-12-31'", "key = 'ada'", "'ada was changed (how far'"),
        ("disbursement", "bank_file_chunks", "data = 'other'", "format = 'xml'", "'bank_file_chunks, ' || file_id"),
        ("disbursement", "bank_files", "sha256 = sha256('other')", "true", "'bank_files, ' || id"),
        ("import", "collection_totals", "amount = 1", "true", "'the total of merchant 1 in GBP'"),
    ],
    // The tables that are left out because verify recomputes them.
    &[
        ("payment", "entries", "at = at + '1 day'", "change = -500", "transaction_id"),
        ("disbursement", "orders", "key = 'again'", "written_id = '007'", "'007'"),
        ("import", "collection_totals", "", "true", "'the total of merchant 1 in GBP'"),
    ],
];

/// Makes the edit with the table's triggers off. Gives the name to expect, and how to undo it.
async fn tamper(stack: &Stack, (database, table, change, rows, name): &Edit) -> (String, String) {
    let select = format!(
        "select string_agg(quote_ident(attname), ', ') from pg_attribute
         where attrelid = '{table}'::regclass and attnum > 0 and attgenerated = '' and not attisdropped;
         select {name} from {table} where {rows} limit 1"
    );
    let selected = psql(stack, database, &select).await;
    let (columns, name) = selected.split_once('\n').expect("a row to edit");
    let edit = match *change {
        "" => format!("delete from {table} where {rows}"),
        _ => format!("update {table} set {change} where {rows}"),
    };
    let saved = format!("saved_{}", uuid::Uuid::new_v4().simple());
    let statements = format!(
        "alter table {table} disable trigger user;
         create table {saved} as select {columns} from {table}; {edit};
         alter table {table} enable trigger user"
    );
    psql(stack, database, &statements).await;
    // One statement, since foreign keys are checked at the end of each.
    let undo = format!(
        "with gone as (delete from {table} returning 1)
         insert into {table} ({columns}) overriding system value
         select * from {saved} where (select count(*) from gone) >= 0"
    );
    (name.to_owned(), undo)
}

#[tokio::test]
async fn verify_names_each_record_that_was_edited_and_passes_once_it_is_put_back() {
    let stack = busy_stack(&[]).await;
    for round in ROUNDS {
        let mut made = Vec::new();
        for edit in *round {
            made.push((edit, tamper(&stack, edit).await));
        }
        let found = complaints(&stack, None).await;
        for (edit, (name, undo)) in made.into_iter().rev() {
            assert!(found.contains(&name), "{edit:?}: {name:?} is not in\n{found}");
            psql(&stack, edit.0, &undo).await;
        }
        assert_eq!(complaints(&stack, None).await, "");
    }
}

#[tokio::test]
async fn a_row_that_is_damaged_past_reading_is_named_all_the_same() {
    let stack = busy_stack(&[]).await;
    let edit = ("disbursement", "postings", "legs = '7'", "kind = 'disbursement'", "key");
    let (key, _) = tamper(&stack, &edit).await;
    let found = complaints(&stack, None).await;
    assert!(found.starts_with("books_can_be_read"), "{found}");
    assert!(found.contains(&format!("in postings, {key} was changed")), "{found}");
}

#[tokio::test]
async fn an_edit_outlasts_honest_changes_and_restarts_until_an_admin_accepts_it() {
    let stack = busy_stack(&[]).await;
    let earlier = digest(&stack).await;
    // Straight after the write, so most likely before its seal.
    change_merchant(&stack, "ada", json!({"name": "Ada Ltd"})).await;
    psql(&stack, "disbursement", &format!("update merchants set iban = '{OTHER_IBAN}'")).await;
    change_merchant(&stack, "ada", json!({"name": "Ada GmbH", "iban": IBAN})).await;
    stack.kill("disbursement-svc").await;
    stack.until_ready().await;
    let check = "disbursement_records_are_as_sealed";
    let [ada, bo] =
        ["ada", "bo"].map(|it| format!("in merchants, {it} was changed (bank details)"));
    assert_eq!(complaints(&stack, None).await, format!("{check}: {ada}; {bo}"));

    let repair = json!({
        "database": "disbursement", "table": "merchants", "record": "ada", "reason": "Looked into",
    });
    let accept = || stack.admin.post("/v1/audit/repairs", repair.clone());
    let (first, second) = tokio::join!(accept(), accept());
    assert_eq!((first.status.min(second.status), first.status.max(second.status)), (200, 409));
    assert_eq!(complaints(&stack, None).await, format!("{check}: {bo}"));

    let mut remit = tokio::process::Command::from(stack.remit());
    remit.args([
        "accept-repair",
        "disbursement",
        "merchants",
        "--whole-table",
        "--reason",
        "Moved",
    ]);
    assert!(remit.arg("--data-dir").arg(stack.data_dir()).output().await.unwrap().status.success());
    change_merchant(&stack, "bo", json!({"name": "Bo"})).await;
    assert_eq!(complaints(&stack, None).await, "");

    let log = stack.admin.list("/v1/audit/log").await;
    let repairs: Vec<_> = log.iter().filter(|it| it["action"] == "repair.accepted").collect();
    assert_eq!(repairs.len(), 2);
    assert_eq!(text(&repairs[0]["detail"]), format!("{ada}. Reason: Looked into"));
    let found = complaints(&stack, Some(&earlier)).await;
    assert!(found.starts_with("digest_still_holds: in merchants, ada was repaired"), "{found}");
    assert_eq!(complaints(&stack, Some(&digest(&stack).await)).await, "");
}

#[tokio::test]
async fn changes_are_sealed_unasked_and_a_metric_shows_when_they_are_not() {
    let stack = crate::stack(&[]).await;
    let services = stack.stack_file()["services"].take();
    let metrics = testkit::Client::new(
        &format!("http://{}", text(&services["auth-svc"]["metrics_address"])),
        None,
    );
    let lag = async || -> u64 {
        let page = metrics.get("/metrics").await.text();
        let line = page.lines().find_map(|line| line.strip_prefix("remit_seal_lag_seconds "));
        line.map_or(0, |seconds| seconds.parse().unwrap())
    };
    let unsealed = "select count(*) from recorded_changes where seal is null";

    let hold = "begin; lock table seals in exclusive mode";
    let holder = stack.database("auth-svc").begin_with(hold).await.unwrap();
    stack.new_key("operator", "otto").await;
    eventually("the lag to grow", async || (lag().await >= 3).then_some(())).await;
    assert_ne!(psql(&stack, "auth", unsealed).await, "0");

    holder.rollback().await.unwrap();
    eventually("the lag to fall", async || (lag().await < 3).then_some(())).await;
    assert_eq!(psql(&stack, "auth", unsealed).await, "0");
}

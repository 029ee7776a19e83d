//! An import from its upload to its end.

use import_svc::kind::Kind;
use platform::identity::Role;
use proto::{
    common::RecordId,
    imports::{Import, ListImportsRequest, imports_client::ImportsClient},
};
use testkit::{Database, eventually, refusal};
use tonic::Code;

use crate::{
    forms::{gzip, sample},
    service::{Importer, Instruction, collections, counts, downloaded, id, parts},
};

fn file(permissions: std::ops::Range<u32>) -> String {
    let due = Instruction::due("2024-03-04T10:00:00Z");
    collections(permissions.map(|permission| Instruction { permission, ..due }.line()))
}

async fn count(database: &Database, query: &'static str) -> i64 {
    sqlx::query_scalar(query).fetch_one(&database.pool).await.unwrap()
}

#[tokio::test]
async fn an_upload_that_breaks_off_or_is_unreadable_leaves_nothing() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "1000").await;
    let mut broken = parts("collections", file(0..3).as_bytes());
    broken.pop();
    let answer = importer.client().upload(tokio_stream::iter(broken)).await;
    assert_eq!(refusal(answer).code, "incomplete_upload");
    assert_eq!(refusal(importer.upload("orders", file(0..3)).await).code, "wrong_kind");
    let stored = "select (select count(*) from imports) + (select count(*) from file_chunks)";
    assert_eq!(count(&database, stored).await, 0);
}

#[tokio::test]
async fn a_dry_run_is_confirmed_once_and_its_file_comes_back_as_sent() {
    let importer = Importer::start(&Database::new().await, "1000").await;
    let sent = gzip(file(0..5).as_bytes());
    let dry_run = importer.import("collections dry_run filename=march.csv.gz", &sent).await;
    let confirm = async |import| importer.client().confirm_import(import).await;
    let real = importer.ended(&confirm(id(&dry_run)).await.unwrap().into_inner()).await;
    assert_eq!(
        (counts(&real), real.dry_run, real.filename()),
        ([5, 5, 0, 0], false, "march.csv.gz")
    );
    assert_eq!(confirm(id(&dry_run)).await.unwrap().into_inner(), real);
    assert_eq!(refusal(confirm(id(&real)).await).code, "not_dry_run");
    assert_eq!(downloaded(importer.client().download_file(id(&real)).await).await, sent);

    let mut request =
        ListImportsRequest { limit: Some(1), newest_first: Some(true), ..Default::default() };
    for expected in [real, dry_run] {
        let page = importer.client().list_imports(request.clone()).await.unwrap().into_inner();
        let (header, columns, preview) = Default::default();
        assert_eq!(page.data, [Import { header, columns, preview, ..expected }]);
        request.cursor = page.next_cursor;
    }
    assert_eq!(request.cursor, None);
}

#[tokio::test]
async fn another_replica_finishes_what_a_killed_one_began() {
    let database = Database::new().await;
    let mut doomed = Importer::start(&database, "500").await;
    // The totals are written last, so this stops the import with rows already copied.
    let mut obstacle = database.pool.begin().await.unwrap();
    sqlx::query("lock table collection_totals").execute(&mut *obstacle).await.unwrap();
    let sent = file(0..9000);
    let import = doomed.upload("collections", &sent).await.unwrap();
    let waiting = "select count(*) from pg_locks where not granted
                   and relation = 'collection_totals'::regclass";
    eventually("the import to be under way", async || {
        (count(&database, waiting).await > 0).then_some(())
    })
    .await;
    let heir = Importer::start(&database, "500").await;
    doomed.process.kill();
    obstacle.rollback().await.unwrap();

    assert_eq!(counts(&heir.ended(&import).await), [9000, 9000, 0, 0]);
    assert_eq!(heir.forecast().await, ["2024-03-04 Harbour Water 90000.00 GBP x9000"]);
    assert_eq!(downloaded(heir.client().download_file(id(&import)).await).await, sent.as_bytes());
}

#[tokio::test]
async fn overlapping_files_sent_to_two_replicas_at_once_count_each_row_once() {
    let database = Database::new().await;
    let (one, other) =
        (Importer::start(&database, "300").await, Importer::start(&database, "300").await);
    let (a, b) = tokio::join!(
        one.import("collections", file(0..2000)),
        other.import("collections", file(1000..3000))
    );
    assert_eq!((a.accepted + b.accepted, a.duplicates + b.duplicates), (3000, 1000));
    assert_eq!(one.forecast().await, ["2024-03-04 Harbour Water 30000.00 GBP x3000"]);
}

#[tokio::test]
async fn an_import_that_keeps_failing_is_given_up_and_the_next_one_runs() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "1000").await;
    let run = async |sql| sqlx::query(sql).execute(&database.pool).await.unwrap();
    run("alter table collections add check (permission_id <> '0')").await;
    run("alter table imports alter attempts set default 28").await;
    let doomed = importer.upload("collections", file(0..2)).await.unwrap();
    assert_eq!(counts(&importer.import("collections", file(1..3)).await), [2, 2, 0, 0]);
    let doomed = importer.ended(&doomed).await;
    assert_eq!((&*doomed.status, doomed.error_code()), ("failed", "gave_up"));
}

#[tokio::test]
async fn orders_wait_for_disbursement_svc_and_hold_up_no_collections() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "1000").await;
    let orders = importer.upload("orders", sample(Kind::Orders)).await.unwrap();
    let collections = importer.import("collections", file(0..1)).await;
    assert_eq!(
        importer.client().get_import(id(&orders)).await.unwrap().get_ref().status,
        "running"
    );
    assert_eq!(
        count(&database, "select attempts::int8 from imports where kind = 'orders'").await,
        0
    );

    let as_role = |role| ImportsClient::new(importer.process.as_caller(role, "someone"));
    let void = async |role, import| refusal(as_role(role).void_import(id(import)).await).code;
    assert_eq!(void(Role::Operator, &orders).await, "forbidden");
    assert_eq!(void(Role::Admin, &orders).await, "not_completed");
    assert_eq!(void(Role::Admin, &collections).await, "not_voidable");
    for role in [Role::User, Role::Merchant] {
        assert_eq!(refusal(as_role(role).download_file(id(&orders)).await).code, "forbidden");
    }
    let unknown = importer.client().get_import(RecordId { id: "no\0such".into() }).await;
    assert_eq!(refusal(unknown).kind, Code::NotFound);
}

//! What a dry run shows, how its digest binds the real run, and which payouts are a run's own.

use proto::disbursement::{
    ListDisbursementsRequest, Run, StartRunRequest, UpdateMerchantRequest,
    disbursements_client::DisbursementsClient,
};

use crate::harness::{Answer, Office, backfill, code, no_change, undo};

const IBAN: &str = "DE89370400440532013000";
const SHOPS: [&str; 2] = ["shop 2023-01-01 DAILY 0", "other 2023-01-01 DAILY 0"];

async fn preview(office: &Office, through: &str) -> Run {
    office.start_run(StartRunRequest { dry_run: Some(true), ..backfill(through) }).await.unwrap()
}

async fn confirm(office: &Office, preview: &Run) -> Answer<Run> {
    let digest = Some(preview.digest.clone().unwrap());
    office.start_run(StartRunRequest { digest, ..backfill(&preview.through) }).await
}

/// Each is `merchant date`. They are read two at a time.
async fn payouts_of(office: &Office, run: &Run, newest_first: bool) -> Vec<String> {
    let mut request = ListDisbursementsRequest {
        run_id: Some(run.id.clone()),
        limit: Some(2),
        newest_first: Some(newest_first),
        ..Default::default()
    };
    let (mut client, mut all) = (DisbursementsClient::new(office.admin()), Vec::new());
    loop {
        let page = client.list_disbursements(request.clone()).await.unwrap().into_inner();
        all.extend(page.data.iter().map(|one| format!("{} {}", one.merchant_reference, one.date)));
        let Some(cursor) = page.next_cursor else { return all };
        request.cursor = Some(cursor);
    }
}

#[tokio::test]
async fn a_preview_lists_merchants_with_warnings_first_and_counts_the_rest() {
    let names = (0..500).map(|n| format!("shop{n}")).chain(["shop".into(), "owing".into()]);
    let names: Vec<_> = names.map(|name| format!("{name} 2023-01-01 DAILY 0")).collect();
    let office = Office::with(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let with_iban = "update merchants set iban = $1 where reference <> 'shop'";
    sqlx::query(with_iban).bind(IBAN).execute(&office.database.pool).await.unwrap();
    let mut orders: Vec<_> = (0..500).map(|n| format!("o{n} shop{n} 10 2023-01-01")).collect();
    orders.extend(["a shop 100 2023-01-01".into(), "b shop 200 2023-01-02".into()]);
    office.import(&orders).await;
    office.adjust("f owing fee -7.00 2023-01-01").await.unwrap();
    office.change(UpdateMerchantRequest { on_hold: Some(true), ..no_change() }).await.unwrap();

    let run = preview(&office, "2023-01-03").await;
    assert_eq!((run.lines.len(), run.more_lines), (500, Some(2)));
    let [held, owing, plain] = &run.lines[..3] else { unreachable!() };
    assert_eq!([&held.gross, &held.fees, &held.amount], ["300.00", "2.85", "297.15"]);
    assert_eq!(held.warnings, ["on_hold", "no_bank_details"]);
    assert_eq!([&owing.adjustments, &owing.debt_out, &owing.amount], ["-7.00", "7.00", "0.00"]);
    assert_eq!((plain.merchant_reference.as_str(), plain.warnings.len()), ("shop0", 0));
    let warned = run.warnings.iter().map(|it| format!("{} {:?}", it.code, it.merchant_references));
    assert_eq!(
        Vec::from_iter(warned),
        [r#"on_hold ["shop"]"#, r#"no_bank_details ["shop"]"#, r#"ends_in_debt ["owing"]"#]
    );

    office.order("unseen shop499 1 2023-01-01").await.unwrap();
    assert_eq!(code(confirm(&office, &run).await), "preview_changed");
    assert_eq!(office.count("select count(*) from runs").await, 0);
    let again = preview(&office, "2023-01-03").await;
    assert_eq!(again.lines, run.lines, "the digest covers what the lines leave out");
    assert_eq!(confirm(&office, &again).await.unwrap().totals, again.totals);
    assert_eq!(code(confirm(&office, &again).await), "preview_changed");
}

#[tokio::test]
async fn an_order_that_arrives_after_the_check_fails_its_merchant_alone() {
    let office = Office::with(&[SHOPS[0], SHOPS[1], "idle 2023-01-01 DAILY 0"]).await;
    office.import(&["a shop 10 2023-01-01", "b other 20 2023-01-01"]).await;
    let shown = preview(&office, "2023-01-02").await;
    // The digest has been checked by the time that the run is stored.
    let gate = office.gate("lock table runs in share mode").await;
    let meanwhile = async {
        office.until_blocked(1).await;
        office.order("late shop 5 2023-01-01").await.unwrap();
        office.order("first idle 5 2023-01-01").await.unwrap();
        gate.rollback().await.unwrap();
    };
    let run = tokio::join!(confirm(&office, &shown), meanwhile).0.unwrap();
    let failed: Vec<_> = run.failures.iter().map(|note| &note.merchant_reference).collect();
    assert_eq!(run.status, "failed");
    assert_eq!(failed, ["shop", "idle"]);
    assert!(run.failures[0].reason.contains("after the preview"), "{run:?}");
    assert_eq!(payouts_of(&office, &run, false).await, ["other 2023-01-02"]);

    let next = office.run("2023-01-02").await;
    assert_eq!((next.disbursements, next.totals[0].gross.as_str()), (2, "20.00"));
    assert_eq!(office.faults().await, []);
}

#[tokio::test]
async fn each_run_lists_its_own_payouts_even_if_it_stopped_short() {
    let office = Office::with(&SHOPS).await;
    let days = |merchant: &'static str| {
        (1..=4).map(move |day| format!("{merchant}{day} {merchant} 10 2023-01-0{day}"))
    };
    office.import(&Vec::from_iter(days("shop").chain(days("other")))).await;
    let first = office.run("2023-01-02").await;
    for id in ["x", "y"] {
        office.adjust(&format!("{id} other goodwill 10000000000000 2023-01-03")).await.unwrap();
    }
    let second = confirm(&office, &preview(&office, "2023-01-05").await).await.unwrap();
    assert!(second.failures[0].reason.contains("beyond the limit"), "{second:?}");
    for id in ["x", "y"] {
        office.sales().reverse_adjustment(undo(id, "2023-01-03")).await.unwrap();
    }
    let third = office.run("2023-01-05").await;

    assert_eq!(payouts_of(&office, &first, false).await, ["shop 2023-01-02", "other 2023-01-02"]);
    let mut own = ["shop 2023-01-03", "shop 2023-01-04", "shop 2023-01-05", "other 2023-01-03"];
    assert_eq!(payouts_of(&office, &second, false).await, own);
    own.reverse();
    assert_eq!(payouts_of(&office, &second, true).await, own);
    assert_eq!(payouts_of(&office, &third, false).await, ["other 2023-01-04", "other 2023-01-05"]);
}

//! What is paid never differs in silence from what a person saw or asked for.

use futures::future::join_all;
use serde_json::{Value, json};
use sqlx::{PgPool, PgTransaction};

use super::{Office, codes, elements, text};

const OTHER_IBAN: &str = "NL91ABNA0417164300";

#[tokio::test]
async fn a_file_is_refused_if_it_would_differ_from_its_preview() {
    let office = Office::with_two_shops(&[]).await;
    office.change_shop("ada", json!({"iban": "CH9300762011623852957"})).await;
    office.shop("far", json!({"iban": "TR330006100519786457841326"})).await;
    office.order("far", "far", "10.00", "2024-03-04").await;
    office.run("2024-03-05").await;

    let preview = office.preview(json!({})).await;
    assert_eq!(preview["skipped_by_reason"], json!([{"code": "not_sepa", "count": 1}]));
    assert_eq!(codes(&preview["warnings"]), ["address_needed", "new_bank_details"]);
    assert_eq!(preview["warnings"][0]["merchant_references"], json!(["ada"]));
    assert!(!text(&preview["payments"][0]["account"]).contains("00762011"));

    let digest = || json!({"digest": preview["digest"]});
    let edited = json!({"digest": preview["digest"], "debtor_iban": OTHER_IBAN});
    assert_eq!(office.create("k", edited).await.expect(409)["code"], "preview_changed");
    office.change_shop("bo", json!({"iban": OTHER_IBAN})).await;
    assert_eq!(office.create("k", digest()).await.expect(409)["code"], "preview_changed");
    office.change_shop("bo", json!({"iban": super::IBAN})).await;
    let file = office.create("k", digest()).await.expect(201);

    let held = office.change_shop("bo", json!({"on_hold": true})).await;
    assert_eq!(held["unpaid_bank_files"], json!([file["id"]]));
    assert!(codes(&office.file_now(&file).await["warnings"]).contains(&"changed_since"));
    assert_eq!(office.download(&file).await.expect(409)["code"], "file_outdated");
    let never_sent = office.send_back(&office.disbursement("ada").await).await;
    assert_eq!(never_sent.expect(409)["code"], "file_not_sent");
    let confirmed = format!("/v1/bank-files/{}/xml?confirm=true", text(&file["id"]));
    let xml = office.admin.get(&confirmed).await.text();
    assert_eq!(elements(&xml, "NbOfTxs"), ["2", "2"]);
    assert_eq!(office.download(&file).await.text(), xml);

    let damage = sqlx::query("update bank_file_chunks set data = set_byte(data, 100, 0)");
    damage.execute(&office.database("disbursement-svc")).await.unwrap();
    assert_eq!(office.download(&file).await.expect(409)["code"], "file_damaged");
}

#[tokio::test]
async fn a_change_that_races_a_file_is_in_force_in_it_or_names_it() {
    let office = Office(crate::stack(&["--replicas", "2"]).await);
    let shops: Vec<String> = (0..24).map(|number| format!("shop{number}")).collect();
    for shop in &shops {
        office.shop(shop, json!({})).await;
        office.order(shop, shop, "10.00", "2024-03-04").await;
    }
    office.shop("unchanged", json!({})).await;
    office.order("unchanged", "unchanged", "10.00", "2024-03-04").await;
    office.run("2024-03-05").await;

    let change_in_turn = async |(lane, shops): (usize, &[String])| {
        let change = [json!({"on_hold": true}), json!({"iban": OTHER_IBAN})];
        let mut answers = Vec::new();
        for shop in shops {
            answers.push(office.change_shop(shop, change[lane % 2].clone()).await);
        }
        answers
    };
    let changes = join_all(shops.chunks(6).enumerate().map(change_in_turn));
    let (file, answers) = tokio::join!(office.file("k"), changes);
    let payments =
        office.admin.list(&format!("/v1/bank-files/{}/payments", text(&file["id"]))).await;
    for merchant in answers.iter().flatten() {
        let is_its = |payment: &&Value| payment["merchant_reference"] == merchant["reference"];
        let paid_to = payments.iter().find(is_its).map(|payment| text(&payment["account"]));
        let was_missed = paid_to.is_some_and(|account| account.ends_with("3000"));
        let names_the_file = merchant["unpaid_bank_files"] == json!([file["id"]]);
        assert_eq!(was_missed, names_the_file, "{merchant}");
    }
}

#[tokio::test]
async fn a_returns_hold_and_a_persons_are_lifted_apart() {
    let office = Office::with_two_shops(&[]).await;
    let operator = office.with_key(&office.new_key("operator", "olive").await);
    let by_operator = async |changes: Value| {
        operator.request("PATCH", "/v1/merchants/ada").json(&changes).send().await
    };
    assert_eq!(office.download(&office.file("k").await).await.status, 200);
    office.send_back(&office.disbursement("ada").await).await.expect(200);
    let hold = json!({"on_hold": true, "hold_reason": "review", "hold_note": "secret", "hold_locked": true});
    by_operator(hold.clone()).await.expect(403);
    office.change_shop("ada", hold).await;

    let merchant = office.with_key(&office.new_key("merchant", "ada").await);
    for path in ["/v1/merchants/ada", "/v1/merchants"] {
        let seen = merchant.get(path).await.text();
        assert!(seen.contains("review") && !seen.contains("secret"), "{seen}");
    }
    assert_eq!(by_operator(json!({"on_hold": false})).await.expect(403)["code"], "hold_locked");
    assert_eq!(by_operator(json!({"lift_hold": "return"})).await.expect(200)["on_hold"], true);
    assert_eq!(codes(&office.preview(json!({})).await["skipped"]), ["on_hold"]);
    office.change_shop("ada", json!({"lift_hold": "person"})).await;
    assert!(
        codes(&office.preview(json!({})).await["warnings"]).contains(&"same_account_as_return")
    );
}

/// Locks a table until the transaction ends. `until_stopped` then tells when work has reached it.
async fn gate(database: &PgPool, lock: &'static str) -> PgTransaction<'static> {
    let mut gate = database.begin().await.unwrap();
    sqlx::query(lock).execute(&mut *gate).await.unwrap();
    gate
}

async fn until_stopped(database: &PgPool) {
    let blocked = "select from pg_stat_activity
                   where datname = current_database() and wait_event = 'relation'";
    let find = async || sqlx::query(blocked).fetch_optional(database).await.unwrap();
    testkit::eventually("work to reach the gate", find).await;
}

#[tokio::test]
async fn a_hold_does_not_wait_for_a_bank_file_and_is_in_force_in_it() {
    let office = Office::with_two_shops(&[]).await;
    let database = office.database("disbursement-svc");
    let gate = gate(&database, "lock table bank_file_chunks in share mode").await;
    let hold = async {
        until_stopped(&database).await;
        let held = office.change_shop("bo", json!({"on_hold": true})).await;
        assert_eq!(held["unpaid_bank_files"], json!([]));
        gate.rollback().await.unwrap();
    };
    let (file, ()) = tokio::join!(office.file("march"), hold);
    assert_eq!((&file["total"], codes(&file["skipped"])), (&json!("19.99"), vec!["on_hold"]));
}

#[tokio::test]
async fn neither_a_hold_nor_a_change_of_terms_waits_for_a_statement() {
    let office = Office::with_two_shops(&[]).await;
    let database = office.database("disbursement-svc");
    let gate = gate(&database, "lock table bank_statements in share mode").await;
    let changes = async {
        until_stopped(&database).await;
        office.change_shop("bo", json!({"on_hold": true})).await;
        office.change_shop("ada", json!({"iban": OTHER_IBAN})).await;
        gate.rollback().await.unwrap();
    };
    let statement = ":20:A\n:25:B\n:60F:C240301EUR0,\n:62F:C240301EUR0,\n";
    tokio::join!(office.admin.import("bank-statements", "", statement), changes).0.expect(200);
}

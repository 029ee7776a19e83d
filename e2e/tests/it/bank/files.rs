use std::{fs, process::Command};

use futures::future::join_all;
use serde_json::json;

use super::{IBAN, Office, elements, march, text};

#[tokio::test]
async fn a_file_holds_what_is_payable_lists_the_rest_and_never_changes() {
    let office = Office::with_two_shops(&[]).await;
    office.shop("held", json!({})).await;
    office.change_shop("held", json!({"on_hold": true, "hold_reason": "under review"})).await;
    office.shop("unbanked", json!({"iban": null})).await;
    office.shop("early", json!({"live_on": "2024-02-01"})).await;
    for (shop, day) in [("held", "2024-03-04"), ("unbanked", "2024-03-04"), ("early", "2024-02-10")]
    {
        office.order(shop, shop, "10.00", day).await;
    }
    office.run("2024-03-05").await;

    let preview = office.create("k", json!({"dry_run": true})).await;
    let preview = preview.expect(preview.status);
    assert_eq!((&preview["id"], &preview["status"]), (&json!(null), &json!("preview")));
    assert_eq!(office.disbursement("ada").await["status"], "pending");

    let file = office.create("k", json!({"execution_date": "2027-03-26"})).await.expect(201);
    assert_eq!((&file["count"], &file["total"]), (&json!(2), &json!("119.04")));
    assert_eq!((&preview["total"], &preview["skipped"]), (&file["total"], &file["skipped"]));
    let skipped = file["skipped"].as_array().unwrap().iter();
    let skipped: Vec<_> =
        skipped.map(|s| [text(&s["merchant_reference"]), text(&s["code"])]).collect();
    assert_eq!(skipped, [["held", "on_hold"], ["unbanked", "no_iban"], ["early", "before_range"]]);
    assert!(text(&file["skipped"][0]["reason"]).contains("under review"));

    let xml = office.download(&file).await.text();
    let (ada, bo) = (office.disbursement("ada").await, office.disbursement("bo").await);
    assert_eq!(elements(&xml, "NbOfTxs"), ["2", "2"]);
    assert_eq!(elements(&xml, "CtrlSum"), ["119.04", "119.04"]);
    assert_eq!(elements(&xml, "InstdAmt"), ["19.99", "99.05"]);
    assert_eq!(elements(&xml, "Dt"), ["2027-03-30"]);
    assert_eq!(
        elements(&xml, "Nm")[1..],
        ["Remit + Co", "Muller + Son (C)", "Long ".repeat(14).trim()]
    );
    assert_eq!(elements(&xml, "BICFI"), ["COBADEFFXXX"]);
    assert_eq!(elements(&xml, "CdtrAgt").len(), 1);
    assert!(elements(&xml, "Id").contains(&"NOTPROVIDED"));
    assert_eq!(elements(&xml, "EndToEndId"), [&ada, &bo].map(|d| text(&d["end_to_end_id"])));
    office.expect_owed(["0.00", "0.00"]).await;

    // What the merchant sees on its bank statement leads it to the disbursement.
    let merchant = office.with_key(&office.new_key("merchant", "ada").await);
    let remitted = elements(&xml, "Ustrd")[0].split(' ').next().unwrap();
    for id in [remitted, text(&ada["end_to_end_id"])] {
        assert_eq!(merchant.get(&format!("/v1/disbursements/{id}")).await.expect(200), ada);
    }

    office.change_shop("ada", json!({"name": "Other", "iban": "NL91ABNA0417164300"})).await;
    assert_eq!(office.settle(&file, "paid", json!({})).await.expect(200)["status"], "paid");
    assert_eq!(office.download(&file).await.text(), xml);
    assert_eq!(office.disbursement("bo").await["status"], "paid");
    let refused = office.settle(&file, "cancel", json!({"confirm": true})).await;
    assert_eq!(refused.expect(409)["code"], "bank_file_paid");

    let replay = office.create("k", json!({"execution_date": "2027-03-26"})).await;
    assert_eq!((replay.expect(201), replay.header("idempotent-replayed")), (file, Some("true")));
    assert_eq!(office.create("k", json!({})).await.expect(422)["code"], "idempotency_conflict");
    let nothing = office.create("another", json!({})).await.expect(422);
    assert_eq!(nothing["code"], "nothing_to_pay");
    assert!(text(&nothing["detail"]).contains("of unbanked: the merchant has no IBAN"));
    assert_eq!(office.admin.list("/v1/bank-files").await.len(), 1);
    office.expect_owed(["0.00", "0.00"]).await;
}

#[tokio::test]
async fn simultaneous_requests_put_each_disbursement_in_one_file() {
    let office = Office::with_two_shops(&["--replicas", "2"]).await;
    let keys: Vec<_> = (0..12).map(|n| format!("key-{n}")).collect();
    let replies = join_all(keys.iter().map(|key| office.create(key, json!({})))).await;
    let (made, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 201);
    assert_eq!(made.len(), 1);
    assert!(refused.iter().all(|reply| reply.expect(422)["code"] == "nothing_to_pay"));
    office.expect_owed(["0.00", "0.00"]).await;

    office.settle(&made[0].expect(201), "cancel", json!({})).await.expect(200);
    let files = join_all((0..12).map(|_| office.file("one key"))).await;
    assert!(files.iter().all(|file| *file == files[0] && file["count"] == 2));
    office.expect_owed(["0.00", "0.00"]).await;

    let first = office.admin.get("/v1/bank-files?limit=1&newest_first=true").await.expect(200);
    let next = format!("/v1/bank-files?newest_first=true&cursor={}", text(&first["next_cursor"]));
    assert_eq!(first["data"][0]["id"], files[0]["id"]);
    assert_eq!(office.admin.get(&next).await.expect(200)["data"][0]["status"], "cancelled");
}

#[tokio::test]
async fn bad_requests_are_refused_and_send_nothing() {
    let office = Office::with_two_shops(&[]).await;
    for (changes, named) in [
        (json!({"from": ""}), "from"),
        (json!({"to": "2024-02-01"}), "after to"),
        (json!({"debtor_name": "***"}), "debtor_name"),
        (json!({"debtor_name": "a\u{0}"}), "debtor_name"),
        (json!({"debtor_iban": IBAN.replace("89", "88")}), "debtor_iban"),
        (json!({"debtor_iban": ""}), "debtor_iban"),
        (json!({"debtor_bic": "COBA"}), "debtor_bic"),
        (json!({"execution_date": "9999-12-31"}), "execution_date"),
    ] {
        let problem = office.create("k", changes).await.expect(400);
        assert!(text(&problem["detail"]).contains(named), "{problem}");
    }
    office.admin.post("/v1/bank-files", march(json!({}))).await.expect(400);
    for id in ["x", "%00", "3f0e7c1e-5a52-4c0b-9d58-0c8f6f3f7a11"] {
        let file = json!({"id": id});
        office.download(&file).await.expect(404);
        office.settle(&file, "paid", json!({})).await.expect(404);
        office.settle(&file, "cancel", json!({})).await.expect(404);
    }
    office.expect_owed(["19.99", "99.05"]).await;
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn outside_data_files_are_valid_under_both_schemas() {
    let office = Office::with_two_shops(&[]).await;
    let path = office.data_dir().join("file.xml");
    for (key, bic) in [("without", None), ("with", Some("cobadeff"))] {
        let debtor = json!({"debtor_bic": bic, "debtor_name": "Ä".repeat(90)});
        let file = office.create(key, debtor).await.expect(201);
        fs::write(&path, office.download(&file).await.body).unwrap();
        for schema in ["pain.001.001.09.xsd", "pain.001.001.09_GBIC_4.xsd"] {
            let schema = testkit::shared_data().join("data/sepa").join(schema);
            let mut xmllint = Command::new("xmllint");
            let output =
                xmllint.args(["--noout", "--schema"]).args([&schema, &path]).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        office.settle(&file, "cancel", json!({"confirm": true})).await.expect(200);
    }
}

#[tokio::test]
async fn asking_for_the_headers_alone_is_no_download() {
    let office = Office::with_two_shops(&[]).await;
    let id = text(&office.file("march").await["id"]).to_owned();
    let token = office.admin.post("/v1/tokens", json!({})).await.expect(200);
    let cookie = format!("remit_session={}", text(&token["access_token"]));
    for root in ["v1", "console"] {
        for format in ["xml", "csv"] {
            let head = office.admin.request("HEAD", &format!("/{root}/bank-files/{id}/{format}"));
            assert_eq!(head.header("cookie", &cookie).send().await.status, 405, "{root} {format}");
        }
    }
    let file = office.admin.get(&format!("/v1/bank-files/{id}")).await.expect(200);
    assert!(file.get("downloaded_at").unwrap().is_null());
}

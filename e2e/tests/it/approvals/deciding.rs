//! Who may decide a request, and that it is applied once and as it was shown.

use futures::future::join_all;
use serde_json::{Value, json};

use super::*;

#[tokio::test]
async fn the_approver_is_another_person_with_the_requests_role() {
    let team = Team::with("bank_details,adjustments,releases").await;
    let key_of = async |maker: &Client, name: &str| {
        let made = maker.post("/v1/api-keys", json!({"role": "admin", "subject": name})).await;
        team.with_key(text(&made.expect(201)["key"]))
    };
    let token_of = async |client: &Client| {
        let issued = client.request("POST", "/v1/tokens").send().await.expect(200);
        team.with_key(text(&issued["access_token"]))
    };
    let puppet = key_of(&team.alice, "carol").await;
    let puppets_puppet = key_of(&puppet, "dave").await;
    let second_own_key = key_of(&team.admin, "Alice").await;
    let as_alice = [
        token_of(&team.alice).await,
        token_of(&puppet).await,
        team.alice.clone(),
        puppet,
        puppets_puppet,
        second_own_key,
    ];
    for requester in &as_alice {
        let id = waiting(&patch(requester, SHOP, json!({"iban": NEW_IBAN})).await);
        for approver in &as_alice {
            assert_eq!(code(&approve(approver, &id).await, 403), "same_person");
        }
        assert_eq!(code(&approve(&team.olga, &id).await, 403), "forbidden");
        assert_eq!(code(&reject(&team.olga, &id).await, 403), "forbidden");
        assert_eq!(reject(requester, &id).await.expect(200)["status"], "rejected");
        assert_eq!(code(&approve(&team.bob, &id).await, 409), "approval_decided");
    }
    assert_eq!(team.read(SHOP).await["iban"], IBAN);

    // An operator may approve what an operator may do, whoever asked.
    let id = waiting(&team.alice.post("/v1/adjustments", goodwill("g")).await);
    for (role, subject) in [("viewer", "vera"), ("merchant", "ada")] {
        approve(&team.with_key(&team.new_key(role, subject).await), &id).await.expect(403);
    }
    approve(&team.olga, &id).await.expect(200);
    let log = team.admin.list(&format!("/v1/audit/log?subject={id}")).await;
    let steps: Vec<_> = log.iter().map(|it| (text(&it["action"]), text(&it["actor"]))).collect();
    assert_eq!(steps, [("approval.requested", "alice"), ("approval.approved", "olga")]);
    assert!(text(&log[1]["detail"]).ends_with("asked by alice, approved by olga"), "{}", log[1]);

    patch(&team.alice, SHOP, json!({"on_hold": true, "hold_locked": true})).await.expect(200);
    patch(&team.olga, SHOP, json!({"on_hold": false})).await.expect(403);
    let id = waiting(&patch(&team.alice, SHOP, json!({"on_hold": false})).await);
    approve(&team.olga, &id).await.expect(403);
    approve(&team.bob, "no-such-id").await.expect(404);
    assert_eq!(team.complaints().await, "");
}

#[tokio::test]
async fn a_request_whose_subject_changed_cannot_be_approved() {
    let team = Team::with(EVERY_KIND).await;
    let ask = async |body| waiting(&patch(&team.alice, SHOP, body).await);
    let is_outdated = async |id: &str| {
        assert_eq!(code(&approve(&team.bob, id).await, 409), "approval_outdated");
        assert_eq!(team.approval(id).await["status"], "outdated");
    };

    // Not even once the account is what it was at the time of asking.
    let stale = ask(json!({"iban": THIRD_IBAN})).await;
    for iban in [NEW_IBAN, IBAN] {
        approve(&team.bob, &ask(json!({"iban": iban})).await).await.expect(200);
    }
    is_outdated(&stale).await;

    let stale = ask(json!({"iban": THIRD_IBAN})).await;
    patch(&team.olga, SHOP, json!({"email": "new@example.com"})).await.expect(200);
    is_outdated(&stale).await;
    assert_eq!(team.read(SHOP).await["iban"], IBAN);

    // A hold may be placed while new details are checked. Lifting it must be asked for after them.
    let new_account = ask(json!({"iban": NEW_IBAN})).await;
    patch(&team.olga, SHOP, json!({"on_hold": true})).await.expect(200);
    let lift = ask(json!({"on_hold": false})).await;
    approve(&team.bob, &new_account).await.expect(200);
    is_outdated(&lift).await;

    let payment = json!({
        "method": "processor", "paid_on": "2024-03-09", "note": "n",
        "from": "2024-03-01", "to": "2024-03-31",
    });
    let payment = waiting(&team.olga.post_once("/v1/external-payments", "k", payment).await);
    let release = waiting(&team.alice.post(&format!("{SHOP}/reserve/release"), json!({})).await);
    team.sell("a2", "2024-03-06", "2024-03-07").await;
    is_outdated(&payment).await;
    is_outdated(&release).await;
    assert_eq!(team.payout_status().await, "pending");

    let mut larger = goodwill("g");
    larger["amount"] = "500.00".into();
    let larger = waiting(&team.olga.post("/v1/adjustments", larger).await);
    team.get_done(team.olga.post("/v1/adjustments", goodwill("g")).await).await;
    is_outdated(&larger).await;
    assert_eq!(reject(&team.olga, &larger).await.expect(200)["status"], "rejected");
    assert_eq!(team.complaints().await, "");
}

/// One request in each of the three services.
async fn ask_everywhere(team: &Team, round: usize) -> [String; 3] {
    let (alice, name) = (&team.alice, format!("round-{round}"));
    [
        alice.post("/v1/adjustments", goodwill(&name)).await,
        alice.post_once("/v1/journal", &name, opening_balance()).await,
        alice.post("/v1/api-keys", json!({"role": "operator", "subject": name})).await,
    ]
    .map(|reply| waiting(&reply))
}

/// How many adjustments, journal entries and keys those requests have made.
async fn applied(team: &Team) -> [usize; 3] {
    let opening = team.admin.get("/v1/accounts/system:opening").await;
    let balance =
        if opening.status == 404 { json!("0.00") } else { opening.expect(200)["balance"].take() };
    let keys = team.admin.list("/v1/api-keys").await;
    [
        team.admin.list("/v1/adjustments").await.len(),
        text(&balance).trim_end_matches(".00").parse::<usize>().unwrap() / 500,
        keys.iter().filter(|key| text(&key["subject"]).starts_with("round-")).count(),
    ]
}

async fn count_approved(team: &Team) -> [usize; 3] {
    let mut counts = [0; 3];
    for (count, kind) in counts.iter_mut().zip(["adjustments", "journal", "keys"]) {
        *count = team.admin.list(&format!("/v1/approvals?status=approved&kind={kind}")).await.len();
    }
    counts
}

#[tokio::test]
async fn approvers_at_once_apply_a_request_once() {
    let env = [("REMIT_APPROVALS", "adjustments,journal,keys")];
    let team = Team::on(Stack::start(REMIT, &["--replicas", "2"], &env).await).await;
    for round in 0..6 {
        for id in ask_everywhere(&team, round).await {
            let approvals = [&team.bob, &team.admin, &team.bob, &team.admin];
            let approvals = join_all(approvals.map(|approver| approve(approver, &id)));
            let rejection =
                async { if round % 2 == 1 { Some(reject(&team.alice, &id).await) } else { None } };
            let (mut replies, rejection) = tokio::join!(approvals, rejection);
            replies.extend(rejection);
            let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|it| it.status == 200);
            assert_eq!(won.len(), 1);
            lost.iter().for_each(|reply| assert_eq!(code(reply, 409), "approval_decided"));
        }
        assert_eq!(applied(&team).await, count_approved(&team).await);
    }
    assert!(applied(&team).await.iter().all(|&count| count >= 3));
    assert_eq!(team.complaints().await, "");

    // Paging merges the services' lists, in either direction.
    let all = team.admin.list("/v1/approvals").await;
    let ids = |rows: &[Value]| rows.iter().map(|row| row["id"].clone()).collect::<Vec<_>>();
    assert_eq!(all.len(), 18);
    assert!(all.iter().step_by(3).all(|row| row["kind"] == "adjustments"));
    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page =
            team.read(&format!("/v1/approvals?limit=4&newest_first=true&cursor={after}")).await;
        paged.extend(ids(page["data"].as_array().unwrap()));
        cursor = page["next_cursor"].as_str().map(str::to_owned);
    }
    paged.reverse();
    assert_eq!(paged, ids(&all));
    assert_eq!(code(&team.admin.get("/v1/approvals?status=open").await, 400), "invalid_status");
}

#[tokio::test]
async fn a_service_that_dies_between_the_work_and_the_approval_leaves_neither() {
    let team = Team::with("adjustments,journal,keys").await;
    let ids = ask_everywhere(&team, 0).await;
    for (id, service) in ids.iter().zip(["disbursement-svc", "payment-svc", "auth-svc"]) {
        // The work is done first, and the approval then waits for this lock.
        let database = team.database(service);
        let mut blocker = database.begin().await.unwrap();
        sqlx::query("select from approvals for update").execute(&mut *blocker).await.unwrap();
        let kill = async {
            let blocked = "select exists (select from pg_stat_activity
                where datname = current_database() and wait_event_type = 'Lock')";
            testkit::eventually("the approval to wait", async || {
                let is_blocked: bool =
                    sqlx::query_scalar(blocked).fetch_one(&database).await.unwrap();
                is_blocked.then_some(())
            })
            .await;
            team.kill(service).await;
        };
        let (reply, ()) = tokio::join!(approve(&team.bob, id), kill);
        reply.expect(503);
        blocker.rollback().await.unwrap();
        team.until_ready().await;
    }
    assert_eq!((applied(&team).await, team.pending().await.len()), ([0; 3], 3));
    for id in &ids {
        approve(&team.bob, id).await.expect(200);
    }
    assert_eq!(applied(&team).await, [1; 3]);
    assert_eq!(team.complaints().await, "");
}

//! Merchants sign in by a link, and are told by mail.

mod mail_server;

use serde_json::{Value, json};
use testkit::{Reply, Stack, eventually};

use self::mail_server::MailServer;
use super::{IBAN, MARKUP, Visitor, browser::Browser, days_ago, location, paid_merchant};
use crate::invoices::{company, identity, merged, text};

const PUBLIC_URL: &str = "https://payouts.example";
const ADDRESS: &str = "tidy@shop.example";
const STAFF_ADDRESS: &str = "finance@market.example";
const NEW_IBAN: &str = "NL91ABNA0417164300";
const LINKS: &str = "/v1/merchants/tidy/sign-in-links";
const LINK_PAGE: &str = "/console/sign-in/link";

async fn stack_with(server: &MailServer) -> Stack {
    let url = server.url();
    let settings = [
        ("REMIT_SMTP_URL", url.as_str()),
        ("REMIT_MAIL_FROM", "Harbour Market <payouts@market.example>"),
        ("REMIT_PUBLIC_URL", PUBLIC_URL),
        ("REMIT_APPROVALS_MAIL_TO", STAFF_ADDRESS),
        ("REMIT_APPROVALS", "journal"),
    ];
    Stack::start(crate::REMIT, &[], &settings).await
}

async fn change_tidy(client: &testkit::Client, changes: Value) -> Reply {
    client.request("PATCH", "/v1/merchants/tidy").json(&changes).send().await
}

fn stranger(stack: &Stack) -> Visitor {
    Visitor { client: stack.anonymous(), cookie: String::new() }
}

fn token_of(link: &str) -> &str {
    link.split_once("?token=").unwrap().1
}

async fn press_button(stack: &Stack, link: &str) -> Reply {
    stranger(stack).post(LINK_PAGE, &[("token", token_of(link))]).await
}

async fn follow(stack: &Stack, link: &str) -> Visitor {
    let reply = press_button(stack, link).await;
    assert_eq!(location(&reply), "/console");
    let cookie = reply.header("set-cookie").unwrap().split(';').next().unwrap().to_owned();
    Visitor { cookie, ..stranger(stack) }
}

/// Gives the path at which the request is approved.
async fn ask_for_bank_details(stack: &Stack, merchant: &Visitor) -> String {
    let form = [("name", "Tidy Shop"), ("iban", NEW_IBAN)];
    location(&merchant.post("/console/merchants/tidy/new-bank-details", &form).await);
    let waiting = stack.admin.list("/v1/approvals?status=pending").await;
    format!("/v1/approvals/{}/approve", text(&waiting[0]["id"]))
}

async fn until_outbox_is_empty(stack: &Stack) {
    let database = stack.database("disbursement-svc");
    eventually("an empty outbox", async || {
        let is_empty = sqlx::query_scalar::<_, bool>("select not exists (select from mail_outbox)");
        is_empty.fetch_one(&database).await.unwrap().then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_copied_link_works_once_until_it_expires_and_counts_as_whoever_copied_it() {
    let stack = crate::stack(&[]).await;
    paid_merchant(&stack, "tidy").await;
    paid_merchant(&stack, "other").await;
    let alice_key = stack.new_key("admin", "alice").await;
    let alice = stack.with_key(&alice_key);
    let copy = async || text(&alice.post(LINKS, json!({})).await.expect(201)["url"]).to_owned();

    assert!(!stranger(&stack).page("/").await.contains("Mail me a link"));
    assert_eq!(
        alice.post(LINKS, json!({"mail": true})).await.expect(422)["code"],
        "mail_not_set_up"
    );
    let staff = Visitor::sign_in(&stack, &alice_key).await;
    let making = staff.request("POST", "/console/merchants/tidy/sign-in-link");
    let shown = making.header("origin", &stack.url).send().await.text();
    assert!(shown.contains(&format!(">{}{LINK_PAGE}?token=", stack.url)), "{shown}");

    let link = copy().await;
    for method in ["GET", "HEAD", "GET"] {
        let fetched = stranger(&stack).request(method, &link).send().await;
        assert_eq!((fetched.status, fetched.header("set-cookie")), (200, None));
    }
    let merchant = follow(&stack, &link).await;
    assert_eq!(press_button(&stack, &link).await.status, 401);
    assert!(stranger(&stack).get(&link).await.text().contains("has been used or has expired"));
    assert!(merchant.page("/console/merchants/tidy").await.contains("Your next payout"));
    assert_eq!(merchant.get("/console/merchants/other").await.status, 404);
    assert_eq!(merchant.post("/console/merchants/tidy/sign-in-link", &[]).await.status, 403);
    let sign_in = stack.admin.list("/v1/audit/log?actor=tidy").await.remove(0);
    assert_eq!(sign_in["action"], "session.started");
    assert_eq!(sign_in["detail"], "tidy as merchant, by a sign-in link that also counts as alice");

    let approval = ask_for_bank_details(&stack, &merchant).await;
    alice.post(&approval, json!({})).await.expect(403);
    let bob = stack.with_key(&stack.new_key("admin", "bob").await);
    bob.post(&approval, json!({})).await.expect(200);

    let raced = copy().await;
    let presses = futures::future::join_all((0..6).map(|_| press_button(&stack, &raced))).await;
    assert_eq!(presses.iter().filter(|reply| reply.status == 303).count(), 1);
    assert_eq!(stack.admin.settled_verify().await["ok"], true);

    let (late, database) = (copy().await, stack.database("disbursement-svc"));
    let stored = sqlx::query_scalar::<_, String>("select link::text from sign_in_links link");
    let stored = stored.fetch_all(&database).await.unwrap().concat();
    let waiting =
        sqlx::query("update sign_in_links set expires_at = expires_at - interval '3 days'");
    waiting.execute(&database).await.unwrap();
    assert_eq!(press_button(&stack, &late).await.status, 401);

    let audit_log = json!(stack.admin.list("/v1/audit/log").await).to_string();
    let kept = [stored, audit_log, stack.logs()].concat();
    assert!([&link, &raced, &late].iter().all(|link| !kept.contains(token_of(link))));
}

#[tokio::test]
#[ignore = "needs Chromium and aiosmtpd"]
async fn a_link_from_aiosmtpd_shows_in_a_browser_when_and_why_a_merchant_is_paid() {
    let mut server = MailServer::stopped();
    server.start().await;
    let stack = stack_with(&server).await;
    let payout = paid_merchant(&stack, "tidy").await;
    change_tidy(&stack.admin, json!({"email": ADDRESS})).await.expect(200);
    let order = json!({
        "id": "next", "merchant_reference": "tidy", "amount": "200.00", "created_at": days_ago(0),
    });
    stack.admin.post("/v1/orders", order).await.expect(201);
    let folder = tempfile::tempdir().unwrap();
    let browser = Browser::start(folder.path()).await;

    browser.client.goto(&stack.url).await.unwrap();
    browser.fill("email", "Tidy@Shop.example").await;
    browser.press("Mail me a link").await;
    assert_eq!(browser.read("//h1").await, "Look in your mail");
    let mail = server.take(ADDRESS, "Your sign-in link for Tidy Shop").await;
    // The link is at the public URL, and not at the host that it was asked for at.
    let path = mail.link().strip_prefix(PUBLIC_URL).unwrap();
    for scan in ["HEAD", "GET"] {
        assert_eq!(stranger(&stack).request(scan, path).send().await.status, 200);
    }

    browser.client.goto(&format!("{}{path}", stack.url)).await.unwrap();
    browser.press("Sign in").await;
    let next = browser.read("//section[contains(@class, 'next-payout')]").await;
    let tomorrow = gateway::console::format::weekday(&days_ago(-1));
    assert!(next.contains(&format!("€198.10 on {tomorrow}")), "{next}");
    browser.press(&payout).await;
    let sum = browser.read("//table[@class='sum']").await;
    assert_eq!(sum, "1 order €100.00 Commission −€0.95 Payout €99.05");

    browser.press("Sign out").await;
    browser.client.goto(&format!("{}{path}", stack.url)).await.unwrap();
    assert!(browser.read("//main").await.contains("This link has been used or has expired"));
    assert!(!stack.logs().contains(token_of(path)));
    browser.client.close().await.unwrap();
}

#[tokio::test]
#[ignore = "needs aiosmtpd"]
async fn links_reach_aiosmtpd_after_a_restart_and_asking_tells_of_no_address() {
    let mut server = MailServer::stopped();
    let stack = stack_with(&server).await;
    paid_merchant(&stack, "tidy").await;
    assert_eq!(
        stack.admin.post(LINKS, json!({"mail": true})).await.expect(422)["code"],
        "no_email"
    );
    let alice = stack.with_key(&stack.new_key("admin", "alice").await);
    change_tidy(&alice, json!({"name": "Tidy\r\nBcc: eve@thief.example"})).await.expect(400);
    let name = format!("{MARKUP}\u{2028}Bcc: eve@thief.example =?utf-8?q?=0A?=");
    change_tidy(&alice, json!({"name": name})).await.expect(200);
    change_tidy(&alice, json!({"email": ADDRESS})).await.expect(200);

    let visitor = stranger(&stack);
    let ask = async |email: &str| visitor.post("/console/sign-in/mail", &[("email", email)]).await;
    for _ in 0..3 {
        let (known, unknown) = (ask(ADDRESS).await, ask("nobody@shop.example").await);
        assert_eq!((known.status, unknown.status), (200, 200));
        assert_eq!(known.text(), unknown.text());
    }
    assert_eq!((ask(ADDRESS).await.status, ask("nobody@shop.example").await.status), (429, 429));
    assert_eq!(ask("tidy@shop.example\r\nBcc: eve@thief.example").await.status, 400);

    eventually("a failed try", async || stack.logs().contains("mail not sent").then_some(())).await;
    stack.kill("disbursement-svc").await;
    server.start().await;
    let mut links = Vec::new();
    for _ in 0..3 {
        let mail = server.take(ADDRESS, "Your sign-in link").await;
        let subject =
            format!("Your sign-in link for {MARKUP} Bcc: eve@thief.example = ?utf-8?q?=0A?=");
        assert_eq!((mail.header("Subject"), mail.header("Bcc")), (subject.as_str(), ""));
        links.push(mail.link().to_owned());
    }
    until_outbox_is_empty(&stack).await;
    assert_eq!(server.all().len(), 0);
    stack.until_ready().await;

    // Alice chose the address, so she may be the one who reads its mail.
    let merchant = follow(&stack, &links[0]).await;
    let approval = ask_for_bank_details(&stack, &merchant).await;
    alice.post(&approval, json!({})).await.expect(403);
    let warning = server.take(ADDRESS, "New bank details were asked for").await;
    assert!(warning.body.contains("NL91…4300") && !warning.body.contains(NEW_IBAN), "{warning:?}");
    let waits = server.take(STAFF_ADDRESS, "Waiting for approval: Pay tidy to new bank").await;
    assert!(waits.body.contains("other than alice or tidy"), "{waits:?}");

    // Both at once: it is still the old address that is told, and its links stop working.
    let moved = json!({"email": "new@shop.example", "iban": NEW_IBAN});
    change_tidy(&alice, moved).await.expect(200);
    server.take(ADDRESS, "Your bank details were changed").await;
    server.take(ADDRESS, "Your email address was changed").await;
    assert_eq!(press_button(&stack, &links[1]).await.status, 401);

    let mailed = alice.post(LINKS, json!({"mail": true})).await.expect(201);
    assert_eq!((&mailed["mailed_to"], &mailed["url"]), (&json!("new@shop.example"), &Value::Null));
    follow(&stack, server.take("new@shop.example", "Your sign-in link").await.link()).await;
    assert_eq!(stack.admin.settled_verify().await["ok"], true);
}

#[tokio::test]
#[ignore = "needs aiosmtpd"]
async fn aiosmtpd_gets_payouts_returns_invoices_and_approvals_but_no_backfill() {
    let mut server = MailServer::stopped();
    server.start().await;
    let stack = stack_with(&server).await;
    let admin = &stack.admin;
    admin.request("PUT", "/v1/company").json(&company()).send().await.expect(200);
    let old = json!({
        "reference": "old", "email": "old@shop.example", "live_on": "2024-03-01", "name": "Old",
        "iban": IBAN, "disbursement_frequency": "DAILY", "minimum_monthly_fee": "0",
        "vat_rate": "0.21",
    });
    admin.post("/v1/merchants", merged(old, identity())).await.expect(201);
    let order =
        json!({"id": "1", "merchant_reference": "old", "amount": 100, "created_at": "2024-03-04"});
    admin.post("/v1/orders", order).await.expect(201);
    admin.post("/v1/runs", json!({"through": days_ago(1), "backfill": true})).await.expect(200);
    admin.settled_verify().await;
    admin.post("/v1/periods/2024-03/close", json!({})).await.expect(200);

    let payout = paid_merchant(&stack, "tidy").await;
    change_tidy(admin, json!({"email": ADDRESS})).await.expect(200);
    for from in [days_ago(9), "2024-03-01".to_owned()] {
        let file =
            json!({"from": from, "to": days_ago(0), "debtor_name": "Us", "debtor_iban": IBAN});
        let file = admin.post_once("/v1/bank-files", &from, file).await.expect(201);
        let path = format!("/v1/bank-files/{}", text(&file["id"]));
        assert_eq!(admin.get(&format!("{path}/xml")).await.status, 200);
        admin.post(&format!("{path}/paid"), json!({})).await.expect(200);
    }
    let sent = server.take(ADDRESS, "Your payout of 99.05 EUR was sent").await;
    assert_eq!(sent.link(), format!("{PUBLIC_URL}/console/disbursements/{payout}"));

    let path = format!("/v1/disbursements/{payout}");
    let payment = admin.get(&path).await.expect(200)["end_to_end_id"].take();
    let back = json!({"end_to_end_id": payment, "reason": "Account closed"});
    admin.post(&format!("{path}/return"), back).await.expect(200);
    let returned = server.take(ADDRESS, "Your payout of 99.05 EUR came back").await;
    assert!(returned.body.contains("Reason: Account closed"), "{returned:?}");

    admin.post("/v1/invoices", json!({"month": "2024-03"})).await.expect(200);
    let invoice = server.take("old@shop.example", "Invoice INV-000001 for 2024-03").await;
    assert!(invoice.body.contains("comes to 1.15 EUR"), "{invoice:?}");

    // This request waits in payment-svc.
    let legs = json!([
        {"account": "system:bank", "debit": "5.00"}, {"account": "system:opening", "credit": "5.00"},
    ]);
    let entry = json!({"date": days_ago(0), "currency": "EUR", "reason": "Opening", "legs": legs});
    let asked = admin.post_once("/v1/journal", "opening", entry).await.expect(202);
    let waits = server.take(STAFF_ADDRESS, "Waiting for approval").await;
    assert!(waits.link().ends_with(text(&asked["approval_id"])), "{waits:?}");

    // Events are read in order, so mail for the backfill's payout would have been queued by now.
    until_outbox_is_empty(&stack).await;
    assert!(server.all().is_empty(), "{:#?}", server.all());
}

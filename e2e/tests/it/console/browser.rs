//! An operator's day in headless Chromium.

use std::{fs, path::Path, process::Command};

use fantoccini::{Client, ClientBuilder, Locator, elements::Element};
use hyper_util::client::legacy::connect::HttpConnector;
use jiff::Timestamp;
use local::{Child, free_address};
use serde_json::json;
use sha2::{Digest, Sha256};
use testkit::eventually;

use super::{MARKUP, days_ago};

pub(super) struct Browser {
    pub client: Client,
    _driver: Child,
}

impl Browser {
    pub async fn start(profile: &Path) -> Self {
        let address = free_address().unwrap();
        let mut command = Command::new("chromedriver");
        command.args([&format!("--port={}", address.port()), "--silent"]);
        let driver = Child::spawn(&mut command).expect("chromedriver is on PATH");
        eventually("chromedriver", async || tokio::net::TcpStream::connect(address).await.ok())
            .await;
        let args = [
            "--headless",
            // Chromium's sandbox cannot start as root or in most containers.
            "--no-sandbox",
            "--disable-dev-shm-usage",
            // Chromium exits when this pipe closes, so a failed test leaves none behind.
            "--remote-debugging-pipe",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
            "--window-size=1280,900",
            &format!("--user-data-dir={}", profile.display()),
        ];
        let prefs = json!({"download.default_directory": profile.join("downloads")});
        let options = [("goog:chromeOptions".to_owned(), json!({"args": args, "prefs": prefs}))];
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(options.into_iter().collect())
            .connect(&format!("http://{address}"))
            .await
            .unwrap();
        Self { client, _driver: driver }
    }

    /// Waits for the element, through any number of refreshes.
    pub async fn find(&self, xpath: &str) -> Element {
        eventually(xpath, async || self.client.find(Locator::XPath(xpath)).await.ok()).await
    }

    /// Clicks a link or button, and waits until its page has been left.
    pub async fn press(&self, label: &str) {
        let target = self.find(&format!("//*[self::a or self::button][.='{label}']")).await;
        target.click().await.unwrap();
        eventually("the next page", async || target.tag_name().await.err()).await;
    }

    pub async fn fill(&self, name: &str, text: &str) {
        self.find(&format!("//input[@name='{name}']")).await.send_keys(text).await.unwrap();
    }

    /// The visible text of an element, with single spaces.
    pub async fn read(&self, xpath: &str) -> String {
        let text = self.find(xpath).await.text().await.unwrap();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    async fn check_file(&self, kind: &str, path: &Path, content: String) {
        fs::write(path, content).unwrap();
        self.press("Imports").await;
        self.find("//select[@name='kind']").await.select_by_value(kind).await.unwrap();
        self.fill("file", path.to_str().unwrap()).await;
        self.press("Check the file").await;
        self.find("//strong[.='This is a dry run.']").await;
    }

    pub async fn confirm(&self, rows: &str) {
        self.press(&format!("Import {rows}")).await;
        self.find("//p[contains(., 'The import is done')]").await;
    }

    async fn assert_no_script(&self) {
        assert!(self.client.get_alert_text().await.is_err());
        assert!(self.client.find_all(Locator::Css("script")).await.unwrap().is_empty());
    }
}

fn collections(rows: &[(u32, &str, &str, &str)]) -> String {
    let mut file = "ReceivedUTC,MerchantId,MerchantName,MerchantPubKey,PayerId,PayerPubKey,\
                    DebitPermissionId,DueUTC,DueEpoc,Currency,Amount,SHA256\n"
        .to_owned();
    for (id, name, due, amount) in rows {
        let epoch = due.parse::<Timestamp>().unwrap().as_second();
        let hash = hex::encode(Sha256::digest(format!("key{id}payer7{epoch}{amount}")));
        file += &format!(
            "2024-03-01T09:00:00Z,{id},{name},key{id},1,payer,7,{due},{epoch},GBP,{amount},{hash}\n"
        );
    }
    file
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_operator_imports_runs_and_reads_in_a_browser() {
    let stack = crate::stack(&[]).await;
    let folder = tempfile::tempdir().unwrap();
    let merchant = json!({
        "reference": "odd_shop", "name": MARKUP, "live_on": days_ago(5),
        "disbursement_frequency": "DAILY", "minimum_monthly_fee": "0",
    });
    stack.admin.post("/v1/merchants", merchant).await.expect(201);
    let browser = Browser::start(&folder.path().join("profile")).await;

    browser.client.goto(&stack.url).await.unwrap();
    browser.fill("key", &stack.new_key("operator", "finance").await).await;
    browser.press("Sign in").await;
    assert_eq!(browser.read("//h1").await, "Home");

    let day = days_ago(3);
    let orders = format!(
        "id,merchant_reference,amount,created_at\n\
         A1,odd_shop,40.00,{day}\nA2,odd_shop,lots,{day}\nA3,odd_shop,2000.00,{day}\n"
    );
    browser.check_file("orders", &folder.path().join("orders.csv"), orders).await;
    let rejected = browser.read("//*[@aria-label='Rejected rows']//tbody").await;
    assert!(rejected.starts_with("3 ") && rejected.contains("A2,odd_shop,lots"), "{rejected}");
    stack.admin.get("/v1/orders/A1").await.expect(404);
    browser.confirm("2 rows").await;

    browser.press("Runs").await;
    browser.press("Preview").await;
    let preview = browser.read("//*[@aria-label='Totals']//tbody").await;
    assert_eq!(preview, "EUR 1 €2,040.00 −€17.40 €0.00 €0.00 €2,022.60");
    assert!(stack.admin.list("/v1/disbursements").await.is_empty());
    browser.press("Start this run").await;
    browser.press("See the payouts").await;
    browser.press(&browser.read("//tbody//a").await).await;
    let sum = browser.read("//table[@class='sum']").await;
    assert_eq!(sum, "2 orders €2,040.00 Commission −€17.40 Payout €2,022.60");
    let line = browser.read("//tr[.//a='A3']").await;
    assert!(line.ends_with("Order A3 €2,000.00 0.85% €17.00 €1,983.00"), "{line}");

    browser.press("odd_shop").await;
    assert_eq!(browser.read("//h1").await, MARKUP);
    browser.assert_no_script().await;

    let due = collections(&[
        (1, MARKUP, "2024-03-04T15:59:59Z", "150000.23"),
        (1, MARKUP, "2024-03-04T16:00:00Z", "100000.00"),
        (2, "Tidy Shop", "2024-03-05T08:00:00Z", "0.50"),
    ]);
    browser.check_file("collections", &folder.path().join("collections.csv"), due).await;
    browser.confirm("3 rows").await;
    browser.press("Forecast").await;
    let table = [
        &format!("Day {MARKUP} Tidy Shop Total"),
        "Mon 4 Mar 2024 £150,000.23 – £150,000.23",
        "Tue 5 Mar 2024 £100,000 £0.50 £100,000.50",
        "Total £250,000.23 £0.50 £250,000.73",
    ];
    assert_eq!(browser.read("//table").await, table.join(" "));
    browser.assert_no_script().await;

    // Both figures have six digits of pounds, so they start together if their points are aligned.
    let left_edge = async |figure: &str| {
        browser.find(&format!("//td/span[.='{figure}']")).await.rectangle().await.unwrap().0 as i64
    };
    assert!(left_edge("£150,000.23").await.abs_diff(left_edge("£100,000").await) <= 1);

    browser.press("Sign out").await;
    browser.client.goto(&format!("{}/console/forecast", stack.url)).await.unwrap();
    assert_eq!(browser.read("//h1").await, "Sign in");
    browser.client.close().await.unwrap();
}

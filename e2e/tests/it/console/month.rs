//! A whole month in headless Chromium, with no shell and no call to the API.

use std::{fs, path::PathBuf};

use fantoccini::Locator;
use jiff::{ToSpan, civil::Date};
use platform::input::today;
use serde_json::json;
use tempfile::TempDir;
use testkit::{ADMIN_KEY, Stack, eventually};

use super::{IBAN, browser::Browser};
use crate::{REMIT, bank::simple_bank::Bank};

const CLOSED_IBAN: &str = "NL91ABNA0417164300";
const NEW_IBAN: &str = "ES9121000418450200051332";

/// A finance office at one browser.
struct Desk {
    browser: Browser,
    folder: TempDir,
    /// The first day of last month.
    month: Date,
}

impl Desk {
    async fn press(&self, labels: &[&str]) {
        for label in labels {
            self.browser.press(label).await;
        }
    }

    async fn sees(&self, text: &str) {
        let page = self.browser.read("//main").await;
        assert!(page.contains(text), "{text:?} is not in: {page}");
    }

    /// Fills in the form that has this button, unfolding it first, and presses the button.
    async fn submit(&self, button: &str, fields: &[(&str, &str)]) {
        self.fill(button, fields).await;
        self.browser.press(button).await;
    }

    async fn fill(&self, button: &str, fields: &[(&str, &str)]) {
        let form = format!("//form[.//button[.='{button}']]");
        self.browser.find(&form).await;
        let folded = format!("{form}/parent::details[not(@open)]/summary");
        for summary in self.browser.client.find_all(Locator::XPath(&folded)).await.unwrap() {
            summary.click().await.unwrap();
        }
        for (name, value) in fields {
            let input = self.browser.find(&format!("{form}//*[@name='{name}']")).await;
            match input.attr("type").await.unwrap().as_deref() {
                None => input.select_by_value(value).await.unwrap(),
                Some("checkbox") => input.click().await.unwrap(),
                Some("file") => input.send_keys(value).await.unwrap(),
                // The keys that a date picker takes depend on the machine's locale.
                Some("date") => {
                    let set = "arguments[0].value = arguments[1]";
                    self.browser
                        .client
                        .execute(set, vec![json!(input), json!(value)])
                        .await
                        .unwrap();
                }
                Some(_) => {
                    input.clear().await.unwrap();
                    input.send_keys(value).await.unwrap();
                }
            }
        }
    }

    async fn sign_in(&self, key: &str) {
        self.submit("Sign in", &[("key", key)]).await;
    }

    async fn hand_over_to(&self, key: &str) {
        self.press(&["Sign out"]).await;
        self.sign_in(key).await;
    }

    async fn search(&self, text: &str) {
        let field = self.browser.find("//input[@name='q']").await;
        field.send_keys(&format!("{text}\n")).await.unwrap();
        eventually("the search", async || field.tag_name().await.err()).await;
    }

    async fn import(&self, kind: &str, merchant: &str, content: &str) {
        let path = self.folder.path().join("upload");
        fs::write(&path, content).unwrap();
        self.press(&["Imports"]).await;
        let fields = [("kind", kind), ("merchant", merchant), ("file", path.to_str().unwrap())];
        self.submit("Check the file", &fields).await;
        let button = self.browser.read("//form[contains(@action, '/confirm')]//button").await;
        self.browser.confirm(button.trim_start_matches("Import ")).await;
    }

    fn day(&self, day: i64) -> String {
        (self.month + (day - 1).days()).to_string()
    }

    async fn set_up(&self) -> String {
        self.press(&["Settings", "Company"]).await;
        let address = [("street", "Marktplatz 1"), ("city", "Bonn"), ("country", "DE")];
        let company = [("name", "Market GmbH"), ("vat_id", "DE123456789")];
        self.submit("Save the company", &[&company[..], &address].concat()).await;
        self.press(&["Settings", "Paying accounts"]).await;
        self.submit("Add the account", &[("iban", IBAN), ("name", "Market GmbH")]).await;
        self.press(&["Settings", "Keys"]).await;
        self.submit("Make the key", &[("role", "operator"), ("subject", "treasury")]).await;
        self.browser.read("//main//code").await
    }

    async fn add_merchant(&self, reference: &str) {
        self.press(&["Merchants"]).await;
        self.submit("Add the merchant", &[("reference", reference), ("live_on", &self.day(1))])
            .await;
        self.submit("Save the bank details", &[("name", reference), ("iban", CLOSED_IBAN)]).await;
        self.submit("Save the VAT", &[("vat_rate", "19")]).await;
        let identity =
            [("legal_name", reference), ("street", "Hof 2"), ("city", "Köln"), ("country", "DE")];
        self.submit("Save the details", &identity).await;
    }

    /// 2% and 0.30 for every order.
    async fn agree_a_price(&self) {
        self.press(&["Change the prices"]).await;
        let first_day = self.day(1);
        let mut fields = vec![
            ("effective_from", first_day.as_str()),
            ("tier_1_rate", "2"),
            ("tier_1_fixed", "0,30"),
            ("example_amount", "29,50"),
        ];
        let later_tiers =
            [2, 3].map(|n| ["from", "rate", "fixed"].map(|f| format!("tier_{n}_{f}")));
        fields.extend(later_tiers.as_flattened().iter().map(|name| (name.as_str(), "")));
        self.submit("Preview", &fields).await;
        self.sees("€29.50 2.00% + €0.30 €0.89 €28.61").await;
        self.press(&["Save the prices"]).await;
        self.sees("Own plan In force").await;
    }

    async fn import_export(&self, merchant: &str, orders: &[(&str, &str)]) {
        let mut export =
            "Name,Financial Status,Currency,Total,Created at,Refunded Amount\n".to_owned();
        for (name, total) in orders {
            export += &format!("{name},paid,EUR,{total},{} 12:00:00 +0200,0.00\n", self.day(3));
        }
        self.import("orders", merchant, &export).await;
    }

    /// Makes a file, has the colleague approve it, and gives what the browser downloaded.
    async fn pay(&self, colleague: &str, total: &str) -> String {
        self.press(&["Bank files", "Preview"]).await;
        self.sees(total).await;
        self.press(&["Make this file"]).await;
        self.sees("until a second person has approved it").await;

        self.hand_over_to(colleague).await;
        self.press(&["1 request waiting for approval"]).await;
        self.press(&[&self.browser.read("//tbody//a").await]).await;
        self.sees(total).await;
        self.submit("Approve it", &[]).await;
        self.press(&["Open its record"]).await;
        self.browser.find("//a[.='Download XML']").await.click().await.unwrap();
        let path = eventually("the download", async || self.downloaded()).await;
        let xml = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        self.hand_over_to(ADMIN_KEY).await;
        xml
    }

    fn downloaded(&self) -> Option<PathBuf> {
        let files = fs::read_dir(self.folder.path().join("profile/downloads")).ok()?;
        let mut paths = files.flatten().map(|file| file.path());
        paths.find(|path| path.extension().is_some_and(|extension| extension == "xml"))
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_month_from_the_first_merchant_to_its_invoice_in_a_browser() {
    let stack = Stack::start(REMIT, &[], &[("REMIT_APPROVALS", "bank_files")]).await;
    let folder = tempfile::tempdir().unwrap();
    let browser = Browser::start(&folder.path().join("profile")).await;
    let desk = Desk { browser, folder, month: today().first_of_month() - 1.month() };
    desk.browser.client.goto(&stack.url).await.unwrap();
    desk.sign_in(ADMIN_KEY).await;
    let colleague = desk.set_up().await;

    desk.add_merchant("doubtful").await;
    desk.add_merchant("corner").await;
    desk.agree_a_price().await;
    let orders = [("#1001", "100.00"), ("#1002", "9999.00"), ("#1003", "50.00")];
    desk.import_export("corner", &orders).await;
    desk.import_export("doubtful", &[("#7", "40.00")]).await;
    desk.search("1002").await;
    desk.submit("Cancel this order", &[("reason", "A typo")]).await;
    desk.search("1003").await;
    desk.submit("Record the refund", &[("amount", "10,00"), ("created_at", &desk.day(3))]).await;

    // 150.00, less commission of 3.60, its VAT of 0.68 and the refund.
    desk.press(&["Home", "Run"]).await;
    desk.submit("Preview", &[("backfill", "")]).await;
    desk.press(&["Start this run", "See the payouts"]).await;
    desk.sees("€150.00 −€3.60 −€10.00 −€0.68 €135.72").await;
    desk.press(&["Merchants", "doubtful"]).await;
    desk.submit("Put on hold", &[("hold_reason", "We are checking your address")]).await;

    let mut bank = Bank::new(IBAN, "EUR");
    let first = bank.read(&desk.pay(&colleague, "135.72").await).transfers;
    assert_eq!(Vec::from_iter(first.iter().map(|transfer| transfer.amount)), [13572]);
    bank.debit(&first[0]);
    bank.send_back(&first[0], 0);
    desk.import("bank-statements", "", &bank.statement()).await;
    desk.press(&["Home"]).await;
    desk.sees("1 payout returned by the bank").await;

    desk.press(&["Merchants", "corner"]).await;
    desk.sees("the bank sent one back").await;
    desk.submit("Save the bank details", &[("iban", NEW_IBAN)]).await;
    desk.press(&["Lift the hold", "Merchants", "doubtful", "Lift the hold"]).await;
    // With the 40.00, less 0.40 and 0.08, that was held.
    let xml = desk.pay(&colleague, "175.24").await;
    assert!(xml.contains(NEW_IBAN), "{xml}");
    for transfer in bank.read(&xml).transfers {
        bank.debit(&transfer);
    }
    desk.import("bank-statements", "", &bank.statement()).await;

    desk.press(&["Home"]).await;
    desk.sees("5 of 7 steps done").await;
    desk.press(&["Close", "Close the month", "Home", "Invoice"]).await;
    desk.submit("Issue the invoices", &[]).await;
    desk.sees("corner €0.68 €4.28").await;
    desk.press(&["Home"]).await;
    desk.sees("7 of 7 steps done").await;
    desk.sees("Nothing needs attention").await;
    desk.browser.client.close().await.unwrap();
}

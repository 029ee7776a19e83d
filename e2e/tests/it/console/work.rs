//! The console's forms and downloads.

use testkit::{ADMIN_KEY, Reply, eventually};

use super::{IBAN, MARKUP, Visitor, days_ago, location, paid_merchant};

async fn upload(visitor: &Visitor, kind: &str, name: &str, content: &str) -> Reply {
    upload_with(visitor, &[("kind", kind)], name, content).await
}

pub async fn upload_with(
    visitor: &Visitor,
    form: &[(&str, &str)],
    name: &str,
    content: &str,
) -> Reply {
    let mut body = String::new();
    for (field, value) in form {
        let part = format!("Content-Disposition: form-data; name=\"{field}\"\r\n\r\n{value}");
        body += &format!("--edge\r\n{part}\r\n");
    }
    body += &format!(
        "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n\
         {content}\r\n--edge--\r\n"
    );
    let call = visitor.request("POST", "/console/imports");
    call.header("content-type", "multipart/form-data; boundary=edge").body(body).send().await
}

/// The page of the import that `reply` leads to, once it has stopped refreshing, and its path.
pub async fn finished(visitor: &Visitor, reply: &Reply) -> (String, String) {
    let address = location(reply);
    let still = async || Some(visitor.page(&address).await).filter(|p| !p.contains("\"refresh\""));
    let page = eventually("the import to end", still).await;
    (page, address.split('?').next().unwrap().to_owned())
}

#[tokio::test]
async fn an_ambiguous_file_is_settled_without_being_sent_again() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let file = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n\
                tidy,,02/03/2023,DAILY,15.00\n";

    let (page, path) = finished(&admin, &upload(&admin, "merchants", MARKUP, file).await).await;
    assert!(page.contains("Read the file another way") && !page.contains(MARKUP), "{page}");
    assert_eq!(admin.page(&format!("{path}/file")).await, file);

    let again = admin.post(&format!("{path}/check"), &[("date_order", "dmy")]).await;
    let (page, path) = finished(&admin, &again).await;
    assert!(page.contains("Import 1 row<"), "{page}");
    stack.admin.get("/v1/merchants/tidy").await.expect(404);
    finished(&admin, &admin.post(&format!("{path}/confirm"), &[]).await).await;
    assert_eq!(stack.admin.get("/v1/merchants/tidy").await.expect(200)["live_on"], "2023-03-02");

    // Larger than a form may be, so it must have been streamed.
    let padding = "x".repeat(1000);
    let rows = (0..3000).map(|id| format!("A{id},tidy,1.00,2023-03-05,{padding}\n"));
    let file = format!(
        "id,merchant_reference,amount,created_at,note\nB1,nobody,1.00,2023-03-05,\n{}",
        rows.collect::<String>()
    );
    let (page, path) = finished(&admin, &upload(&admin, "orders", "orders.csv", &file).await).await;
    assert!(page.contains("Import 3,000 rows"), "{page}");
    assert!(admin.page(&format!("{path}/rejected.csv")).await.contains("B1,nobody,1.00"));

    let refused = upload(&admin, "parcels", "orders.csv", &file).await;
    assert!(refused.status < 500 && refused.text().contains(r#"role="alert""#));
}

#[tokio::test]
async fn a_bank_file_is_made_once_and_a_return_is_recorded() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let reference = paid_merchant(&stack, "tidy").await;
    let payout =
        async || stack.admin.get(&format!("/v1/disbursements/{reference}")).await.expect(200);
    let (from, to) = (days_ago(5), days_ago(0));
    let form = |iban, request_id| {
        let debtor = [("debtor_name", "Our Firm"), ("debtor_iban", iban)];
        [debtor, [("from", &from), ("to", &to)], [("request_id", request_id), ("debtor_bic", "")]]
            .concat()
    };

    let refused = admin.post("/console/bank-files/preview", &form("DE00", "")).await;
    let page = refused.text();
    assert!(refused.status == 400 && page.contains(r#"value="Our Firm""#), "{page}");
    assert!(page.contains(refused.header("x-trace-id").unwrap()));

    let preview = admin.post("/console/bank-files/preview", &form(IBAN, "")).await.text();
    let request_id = preview.split(r#"name="request_id" value=""#).nth(1).unwrap();
    let confirmed = form(IBAN, request_id.split('"').next().unwrap());
    assert_eq!(payout().await["status"], "pending");
    let file = location(&admin.post("/console/bank-files", &confirmed).await);
    assert_eq!(location(&admin.post("/console/bank-files", &confirmed).await), file);
    assert!(admin.page(&format!("{file}/xml")).await.contains(">99.05<"));

    let unconfirmed = admin.post(&format!("{file}/cancel"), &[]).await;
    assert!(unconfirmed.text().contains(r#"role="alert""#));
    assert_eq!(payout().await["status"], "sent");
    let paid = location(&admin.post(&format!("{file}/paid"), &[]).await);
    assert!(admin.page(&paid).await.contains("are marked as paid"));

    let end_to_end_id = payout().await["end_to_end_id"].as_str().unwrap().to_owned();
    let statement = location(&admin.get(&format!("/console/search?q={end_to_end_id}")).await);
    let returned = [("end_to_end_id", end_to_end_id.as_str()), ("reason", "account closed")];
    location(&admin.post(&format!("{statement}/return"), &returned).await);
    assert!(admin.page("/console").await.contains("1 payout returned by the bank"));
    location(&admin.post("/console/merchants/tidy/release", &[]).await);
    assert_eq!(payout().await["status"], "pending");
    assert!(admin.post("/console/verify", &[]).await.text().contains("The books agree."));
}

#[tokio::test]
async fn bad_input_gets_a_page_that_names_the_cause() {
    let stack = crate::stack(&[]).await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    for (path, status, cause) in [
        ("/console/forecast?timezone=Mars", 400, "Mars"),
        ("/console/forecast.csv?from=soon", 400, "soon"),
        ("/console/disbursements?from=soon", 400, "soon"),
        ("/console/merchants?cursor=%00", 400, "ursor"),
        ("/console/reports?year=many", 400, "year"),
        ("/console/imports/%00", 404, "Not found"),
        ("/console/orders/%3Cscript%3Ealert(1)%3C%2Fscript%3E", 404, "Not found"),
        ("/console/no-such-page", 404, "Not found"),
        ("/console/search?q=%00", 200, "Nothing found"),
    ] {
        let reply = admin.get(path).await;
        let page = reply.text();
        assert_eq!(reply.status, status, "{path}: {page}");
        assert!(page.contains("Sign out") && page.contains(cause), "{path}: {page}");
        assert!(!page.contains(MARKUP), "{path}");
    }
    // The pager on a preview links to the form's own address.
    let paged = admin.get("/console/runs/preview?cursor=abc").await;
    assert_eq!(location(&paged), "/console/runs?cursor=abc");
}

//! Digests and repairs on the verify page.

use testkit::ADMIN_KEY;

use super::{Visitor, location, paid_merchant};

#[tokio::test]
async fn a_digest_from_the_page_holds_until_a_record_is_edited_and_accepted() {
    let stack = crate::stack(&[]).await;
    paid_merchant(&stack, "tidy").await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let page = admin.page("/console/verify/digest").await;
    let (_, digest) = page.split_once("<p><code>").unwrap();
    let (digest, _) = digest.split_once('<').unwrap();
    let verify = async |digest| admin.post("/console/verify", &[("digest", digest)]).await;
    let page = verify(digest).await.text();
    assert!(page.contains("The books agree.") && page.contains("Digest still holds"), "{page}");
    assert_eq!(verify("half of one").await.status, 400);

    let edit = sqlx::query("update merchants set iban = 'NL91ABNA0417164300'");
    edit.execute(&stack.database("disbursement-svc")).await.unwrap();
    assert!(verify("").await.text().contains("In merchants, tidy was changed (bank details)"));

    let repair = [
        ("database", "disbursement"),
        ("table", "merchants"),
        ("record", "tidy"),
        ("reason", "New"),
    ];
    let done = location(&admin.post("/console/verify/repairs", &repair).await);
    assert!(admin.page(&done).await.contains("The repair is accepted."));
    assert_eq!(admin.post("/console/verify/repairs", &repair).await.status, 409);
    assert!(verify("").await.text().contains("The books agree."));
    assert!(verify(digest).await.text().contains("tidy was repaired by hand since"));
}

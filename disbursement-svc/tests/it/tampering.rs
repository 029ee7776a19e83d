//! Edits made behind the service's back to adjustments, reserves and VAT, which verify must find.

use crate::{
    contracts::{card_plan, reserve_and_vat},
    harness::{Office, undo},
};

/// Each is a check, an edit that it must find, and the edit that undoes that.
const EDITS: [(&str, &str, &str); 10] = [
    (
        "corrections_are_unchanged",
        "update adjustments set amount = -600 where key = 'waiting'",
        "update adjustments set amount = -500 where key = 'waiting'",
    ),
    (
        "corrections_are_unchanged",
        "update adjustments set kind = 'repayment' where kind = 'goodwill'",
        "update adjustments set kind = 'goodwill' where kind = 'repayment'",
    ),
    (
        "disbursements_equal_lines",
        "update adjustments set disbursement = lower(disbursement) where key = 'gift'",
        "update adjustments set disbursement = upper(disbursement) where key = 'gift'",
    ),
    (
        "corrections_are_unchanged",
        "update cancellations set before_payout = not before_payout where order_key = 'b'",
        "update cancellations set before_payout = not before_payout where order_key = 'b'",
    ),
    (
        "refunds_within_orders",
        "update refunds set commission_returned = commission_returned + 1 where key = 'late'",
        "update refunds set commission_returned = commission_returned - 1 where key = 'late'",
    ),
    (
        "reserves_come_back",
        "update reserves set amount = amount + 1",
        "update reserves set amount = amount - 1",
    ),
    (
        "reserves_come_back",
        "update reserves set due_on = due_on + 1",
        "update reserves set due_on = due_on - 1",
    ),
    (
        "reserves_come_back",
        "update disbursements set reserve_rate = 0.2",
        "update disbursements set reserve_rate = 0.1",
    ),
    (
        "vat_follows_charges",
        "update disbursements set vat = vat + 1, amount = amount - 1 where amount > 0",
        "update disbursements set vat = vat - 1, amount = amount + 1 where amount > 0",
    ),
    (
        "fees_follow_plans",
        "update plans set tier_fixed = '{36}' where id > 1",
        "update plans set tier_fixed = '{35}' where id > 1",
    ),
];

#[tokio::test]
async fn verify_finds_an_edited_adjustment_reserve_or_vat_figure() {
    let office = Office::with(&["shop 2023-01-01 DAILY 0"]).await;
    office.merchants().create_plan(card_plan()).await.unwrap();
    office.change(reserve_and_vat()).await.unwrap();
    office
        .import(&["a shop 100 2023-01-01", "b shop 50 2023-01-01", "c shop 900 2023-01-02"])
        .await;
    office.adjust("gift shop goodwill 3 2023-01-01").await.unwrap();
    office.refund("r a 20 2023-01-01").await.unwrap();
    office.run("2023-01-02").await;
    office.cancel("b", "2023-01-02").await.unwrap();
    office.sales().reverse_refund(undo("r", "2023-01-02")).await.unwrap();
    office.run("2023-01-03").await;
    office.adjust("waiting shop fee -5 2023-01-03").await.unwrap();
    office.refund("late c 90 2023-01-03").await.unwrap();

    for (check, edit, mend) in EDITS {
        assert_eq!(office.faults().await, [], "before {edit}");
        sqlx::query(edit).execute(&office.database.pool).await.unwrap();
        let faults = office.faults().await;
        assert!(faults.iter().any(|(name, _)| name == check), "{edit} gave {faults:?}");
        sqlx::query(mend).execute(&office.database.pool).await.unwrap();
    }
}

//! Files that hold some of the same orders and refunds, under the same names or others.

use serde_json::{Value, json};
use testkit::Stack;

use super::{
    assert_books_agree, cases::stack_with_shops, fields, import_with, outcome, problems,
    run_through, totals,
};

/// Each order is its number, its total and how much of it is refunded.
async fn send_export(stack: &Stack, merchant: &str, orders: &[(u32, &str, &str)]) -> Value {
    let mut file = "Name,Financial Status,Currency,Total,Created at,Refunded Amount\n".to_owned();
    for (number, total, refunded) in orders {
        file += &format!("#{number},paid,EUR,{total},2026-04-15 10:00:00 +0200,{refunded}\n");
    }
    import_with(stack, "orders", &format!("profile=shopify&merchant={merchant}"), file).await
}

async fn orders_of(stack: &Stack, merchant: &str) -> Vec<String> {
    let orders = stack.admin.list(&format!("/v1/orders?merchant_reference={merchant}")).await;
    let mut orders = fields(&orders, &["id", "amount", "refunded"]);
    orders.retain(|order| !order.starts_with("A-"));
    orders.sort();
    orders
}

async fn codes(stack: &Stack, import: &Value) -> Vec<String> {
    fields(&problems(stack, import).await, &["line", "code"])
}

#[tokio::test]
async fn overlapping_exports_give_each_order_and_refund_once_in_either_order() {
    let stack = stack_with_shops().await;
    let earlier = [(1, "50.00", "0.00"), (2, "80.00", "10.00"), (3, "30.00", "30.00")];
    let later = [(2, "80.00", "25.00"), (3, "30.00", "30.00"), (4, "9.00", "0.00")];

    send_export(&stack, "shop", &earlier).await;
    let grown = send_export(&stack, "shop", &later).await;
    assert_eq!(outcome(&grown), [1, 2, 0, 0]);
    assert_eq!(totals(&grown), "EUR 9.00 15.00 0.00 2026-04-15 2026-04-15");
    let refunds = stack.admin.list("/v1/refunds?order_id=shop:%232").await;
    let today = &grown["created_at"].as_str().unwrap()[..10];
    let expected = ["10.00", "15.00"].map(|amount| format!("{amount} {today}"));
    assert_eq!(fields(&refunds, &["amount", "created_at"]), expected);

    send_export(&stack, "other", &later).await;
    let shrunk = send_export(&stack, "other", &earlier).await;
    assert_eq!(codes(&stack, &shrunk).await, ["3 refunded_total_shrank"]);
    assert_eq!(totals(&shrunk), "EUR 50.00 0.00 0.00 2026-04-15 2026-04-15");

    for shop in ["shop", "other"] {
        let expected = ["#1 50.00 0.00", "#2 80.00 25.00", "#3 30.00 30.00", "#4 9.00 0.00"];
        assert_eq!(orders_of(&stack, shop).await, expected.map(|rest| format!("{shop}:{rest}")));
    }

    // A refund that was reversed is not brought back by the next export.
    let id = refunds[1]["id"].as_str().unwrap().replace('#', "%23");
    let reason = json!({"reason": "The buyer paid again"});
    stack.admin.post(&format!("/v1/refunds/{id}/reversal"), reason).await.expect(200);
    assert_eq!(totals(&send_export(&stack, "shop", &later).await), "");

    let too_much = send_export(&stack, "shop", &[(5, "5.00", "5.01")]).await;
    assert_eq!(codes(&stack, &too_much).await, ["2 refund_exceeds_order"]);
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn a_refund_in_both_of_a_processors_reports_is_taken_once() {
    let stack = stack_with_shops().await;
    let payments = async |charge: &str| {
        let file = format!(
            "id,Created (UTC),Converted Amount,Converted Amount Refunded,Converted Currency,Status\n\
             {charge},2026-04-15 10:00,119.00,19.00,eur,Paid\n"
        );
        import_with(&stack, "orders", "profile=stripe&merchant=shop", file).await
    };
    let balance = async |charge: &str, more_options: &str| {
        let file = format!(
            "created_utc,currency,gross,reporting_category,source_id,charge_id\n\
             2026-04-16 10:00:00,eur,-19.00,refund,re_of_{charge},{charge}\n\
             2026-04-15 10:00:00,eur,119.00,charge,{charge},{charge}\n"
        );
        let options = format!("profile=stripe-balance&merchant=shop&{more_options}");
        import_with(&stack, "orders", &options, file).await
    };

    assert_eq!(outcome(&balance("ch_1", "").await), [2, 0, 0, 0]);
    assert_eq!(outcome(&payments("ch_1").await), [0, 1, 0, 0]);
    payments("ch_2").await;
    assert_eq!(codes(&stack, &balance("ch_2", "").await).await, ["2 possible_duplicate"]);
    assert_eq!(orders_of(&stack, "shop").await, ["ch_1 119.00 19.00", "ch_2 119.00 19.00"]);
    assert_eq!(outcome(&balance("ch_2", "append=true").await), [1, 1, 0, 0]);
}

#[tokio::test]
async fn an_adjustment_is_one_with_and_without_its_shops_prefix_though_the_shop_has_no_order() {
    let stack = stack_with_shops().await;
    for (id, first, second) in [("a", "ids=per_merchant", ""), ("b", "", "ids=per_merchant")] {
        let file =
            format!("id,merchant_reference,kind,amount,reason\n{id},other,fee,-1.00,Listing\n");
        assert_eq!(outcome(&import_with(&stack, "adjustments", first, &*file).await), [1, 0, 0, 0]);
        assert_eq!(
            outcome(&import_with(&stack, "adjustments", second, &*file).await),
            [0, 1, 0, 0]
        );
    }
}

#[tokio::test]
async fn two_shops_with_one_order_number_are_both_paid_and_refunded() {
    let stack = stack_with_shops().await;
    let orders = "id,merchant_reference,amount,created_at\n\
        1001,SHOP,100.00,2026-04-20\n001001,other,200.00,2026-04-20\n";
    let sent = import_with(&stack, "orders", "ids=per_merchant", orders).await;
    assert_eq!(outcome(&sent), [2, 0, 0, 0]);
    let refunds = "id,order_id,merchant_reference,amount,created_at\n\
        1,1001,shop,10.00,2026-04-20\n1,1001,other,20.00,2026-04-20\n1,1001,nobody,1,2026-04-20\n";
    let sent = import_with(&stack, "refunds", "ids=per_merchant", refunds).await;
    assert_eq!(codes(&stack, &sent).await, ["4 unknown_merchant"]);
    let single =
        json!({"id": "r", "order_id": "other:1001", "amount": "5.00", "created_at": "2026-04-20"});
    stack.admin.post("/v1/refunds", single).await.expect(201);

    // Without the option, these are still the same orders.
    assert_eq!(outcome(&import_with(&stack, "orders", "", orders).await), [0, 2, 0, 0]);
    let stored = super::cases::case_file("stored.csv");
    let renumbered = import_with(&stack, "orders", "ids=per_merchant", stored).await;
    assert_eq!(outcome(&renumbered), [0, 2, 0, 0]);
    let of_another = "id,order_id,amount,created_at\nr2,A-1,1.00,2026-04-20\n";
    let of_another = import_with(&stack, "refunds", "merchant=other", of_another).await;
    assert_eq!(codes(&stack, &of_another).await, ["2 order_of_another_merchant"]);

    run_through(&stack, "2026-04-21").await;
    let paid = stack.admin.list("/v1/disbursements?from=2026-04-21").await;
    let paid = fields(&paid, &["merchant_reference", "gross", "refunds"]);
    assert_eq!(paid, ["shop 100.00 10.00", "other 200.00 25.00"]);
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn both_forms_of_an_accent_are_one_id() {
    let stack = crate::stack(&[]).await;
    let forms = ["\u{e9}", "e\u{301}"];
    let files = [
        (
            "merchants",
            "reference,email,live_on,disbursement_frequency,minimum_monthly_fee",
            "caf?,,2026-03-01,DAILY,0",
        ),
        ("orders", "id,merchant_reference,amount,created_at", "th?,caf?,9.00,2026-04-15"),
        ("refunds", "id,order_id,amount,created_at", "r?,th?,1.00,2026-04-16"),
        ("adjustments", "id,merchant_reference,kind,amount,reason", "a?,caf?,fee,-1.00,Late"),
    ];
    for (kind, header, row) in files {
        let [composed, decomposed] = forms.map(|accent| row.replace('?', accent));
        let file = format!("{header}\n{decomposed}\n{composed}\n");
        assert_eq!(outcome(&import_with(&stack, kind, "", file.clone()).await), [1, 1, 0, 0]);
        assert_eq!(outcome(&import_with(&stack, kind, "", file).await), [0, 2, 0, 0], "{kind}");
    }
    for accent in forms {
        for record in ["merchants/caf", "orders/th", "refunds/r", "adjustments/a"] {
            stack.admin.get(&format!("/v1/{record}{accent}")).await.expect(200);
        }
        let order = json!({
            "id": format!("th{accent}"), "merchant_reference": format!("CAF{accent}"),
            "amount": "9.00", "created_at": "2026-04-15",
        });
        stack.admin.post("/v1/orders", order).await.expect(200);
    }
}

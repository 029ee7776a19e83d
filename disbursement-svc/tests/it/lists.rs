//! Lists of orders, refunds and adjustments.

use platform::identity::Role;
use proto::disbursement::{ListSalesRequest, orders_client::OrdersClient};

use crate::harness::{Office, code, id};

async fn order_ids(office: &Office, mut request: ListSalesRequest) -> Vec<String> {
    let mut ids = Vec::new();
    loop {
        let page = office.sales().list_orders(request.clone()).await.unwrap().into_inner();
        ids.extend(page.data.into_iter().map(|order| order.id));
        let Some(cursor) = page.next_cursor else { return ids };
        request.cursor = Some(cursor);
    }
}

#[tokio::test]
async fn orders_are_listed_once_in_either_direction_at_any_page_size() {
    let office = Office::with(&["shop 2023-01-01 DAILY 0"]).await;
    let row = |n: usize| format!("o{n:04} shop 1 2023-01-0{}", 1 + n / 1100);
    office.import(&(0..2300).map(row).collect::<Vec<_>>()).await;
    let mut expected: Vec<_> = (0..2300).map(|n| format!("o{n:04}")).collect();
    for newest_first in [None, Some(true)] {
        for limit in [Some(333), Some(1000)] {
            let request = ListSalesRequest { limit, newest_first, ..Default::default() };
            assert_eq!(order_ids(&office, request).await, expected);
        }
        expected.reverse();
    }
}

#[tokio::test]
async fn lists_are_filtered_by_merchant_date_order_and_whether_they_are_paid() {
    let office = Office::with(&["shop 2023-01-01 DAILY 0", "other 2023-01-01 DAILY 0"]).await;
    let rows = ["a shop 9 2023-01-01", "b shop 9 2023-01-01", "c shop 9 2023-01-02"];
    office.import(&rows).await;
    office.order("d other 9 2023-01-03").await.unwrap();
    office.cancel("b", "2023-01-01").await.unwrap();
    office.refund("r1 a 1 2023-01-01").await.unwrap();
    office.refund("r2 d 1 2023-01-03").await.unwrap();
    office.adjust("f1 shop fee -1 2023-01-01 a").await.unwrap();
    office.adjust("f2 other fee -1 2023-01-03").await.unwrap();
    office.run("2023-01-02").await;

    let all = || ListSalesRequest { limit: Some(2), ..Default::default() };
    let text = |text: &str| Some(text.to_owned());
    for (request, expected) in [
        (all(), "a b c d r1 r2 f1 f2"),
        (ListSalesRequest { newest_first: Some(true), ..all() }, "d c b a r2 r1 f2 f1"),
        (ListSalesRequest { unpaid: Some(true), ..all() }, "c d r2 f2"),
        (ListSalesRequest { unpaid: Some(false), ..all() }, "a r1 f1"),
        (ListSalesRequest { merchant_reference: text("OTHER"), ..all() }, "d r2 f2"),
        (ListSalesRequest { from: text("2023-01-02"), to: text("2023-01-02"), ..all() }, "c"),
        (ListSalesRequest { order_id: text("a"), ..all() }, "a r1 f1"),
    ] {
        let mut ids = order_ids(&office, request.clone()).await;
        let refunds = office.sales().list_refunds(request.clone()).await.unwrap().into_inner();
        ids.extend(refunds.data.into_iter().map(|refund| refund.id));
        let adjustments = office.sales().list_adjustments(request).await.unwrap().into_inner();
        ids.extend(adjustments.data.into_iter().map(|adjustment| adjustment.id));
        assert_eq!(ids.join(" "), expected);
    }

    let mut other = OrdersClient::new(office.process.as_caller(Role::Merchant, "other"));
    assert_eq!(other.list_orders(all()).await.unwrap().get_ref().data.len(), 1);
    let of_a = ListSalesRequest { order_id: text("a"), ..all() };
    assert_eq!(other.list_orders(of_a).await.unwrap().get_ref().data, []);
    assert_eq!(code(other.get_refund(id("r1")).await), "unknown_refund");
    assert_eq!(code(other.get_adjustment(id("f1")).await), "unknown_adjustment");
}

use platform::identity::Role;
use proto::disbursement::{
    disbursements_client::DisbursementsClient, intake_request::Part,
    merchants_client::MerchantsClient, orders_client::OrdersClient, runs_client::RunsClient, *,
};

use crate::harness::{Office, Taken, backfill, code, header, id, new_merchant};

const IBAN: &str = "DE89370400440532013000";

fn row(reference: &str, minimum: &str) -> MerchantRow {
    MerchantRow {
        reference: reference.into(),
        live_on: Some("2023-01-01".into()),
        disbursement_frequency: Some("daily".into()),
        minimum_monthly_fee: Some(minimum.into()),
        ..MerchantRow::default()
    }
}

async fn import(office: &Office, header: IntakeHeader, rows: &[MerchantRow]) -> Taken {
    let numbered = |(line, row): (u32, &MerchantRow)| MerchantRow { line, ..row.clone() };
    let rows = (2..).zip(rows).map(numbered).collect();
    office.take(&header, vec![Part::Merchants(MerchantRows { rows })]).await
}

async fn get(office: &Office, reference: &str) -> Merchant {
    office.merchants().get_merchant(id(reference)).await.unwrap().into_inner()
}

fn change(reference: &str) -> UpdateMerchantRequest {
    UpdateMerchantRequest { reference: reference.into(), ..Default::default() }
}

#[tokio::test]
async fn a_file_knows_a_merchant_in_any_case_and_changes_it_only_in_an_update() {
    let office = Office::with(&[]).await;
    let with_email = |email: &str, row| MerchantRow { email: Some(email.into()), ..row };
    let rows = [
        with_email("till@example.com", row("O'Hare_Hats", "15")),
        row("o'hare_hats", "15.00"),
        row("O'HARE_HATS", "30"),
        with_email("not an address", row("b", "0")),
        row("c", "-1"),
        row(&"x".repeat(101), "0"),
    ];
    let dry = import(&office, IntakeHeader { dry_run: true, ..header("merchants") }, &rows).await;
    let taken = import(&office, header("merchants"), &rows).await;
    let codes = [(4, "conflict"), (5, "invalid_email"), (6, "invalid_amount"), (7, "too_long")];
    assert_eq!((taken.counts, taken.codes()), ((1, 1, 4), codes.to_vec()));
    assert_eq!(dry, taken);

    office.run("2023-02-01").await;
    let update = IntakeHeader { update: true, ..header("merchants") };
    let updated =
        import(&office, update, &[row("o'hare_hats", "30"), row("o'hare_hats", "45")]).await;
    assert_eq!((updated.counts, updated.codes()), ((1, 0, 1), vec![(3, "conflict")]));
    assert_eq!(get(&office, "o'hare_hats").await.email, "till@example.com");
    office.run("2023-03-01").await;
    let fees = ["O'Hare_Hats 2023-01 15.00", "O'Hare_Hats 2023-02 30.00"];
    assert_eq!(office.monthly_fees().await, fees);
}

#[tokio::test]
async fn only_an_admin_sets_bank_details_and_the_audit_log_masks_them() {
    let office = Office::with(&["shop 2023-01-01 DAILY 0"]).await;
    let mut operator = MerchantsClient::new(office.process.as_caller(Role::Operator, "desk"));
    let set = |iban: &str| UpdateMerchantRequest { iban: Some(iban.into()), ..change("shop") };
    let new =
        CreateMerchantRequest { iban: Some(IBAN.into()), ..new_merchant("b 2023-01-01 DAILY 0") };
    assert_eq!(code(operator.update_merchant(set(IBAN)).await), "forbidden");
    assert_eq!(code(operator.create_merchant(new).await), "forbidden");
    let rows = [MerchantRow { iban: Some(IBAN.into()), ..row("b", "0") }];
    let by_operator = IntakeHeader { actor_role: "operator".into(), ..header("merchants") };
    assert_eq!(import(&office, by_operator, &rows).await.codes(), [(2, "forbidden")]);

    let mistyped = office.merchants().update_merchant(set("DE89370400440532013001")).await;
    assert!(mistyped.as_ref().unwrap_err().message().contains("check digits"));
    assert_eq!(code(mistyped), "invalid_iban");
    office.merchants().update_merchant(set("de89 3704 0044 0532 0130 00")).await.unwrap();
    assert_eq!(get(&office, "shop").await.iban(), IBAN);
    assert_eq!(import(&office, header("merchants"), &rows).await.counts, (1, 0, 0));
    let masked = "select count(*) from audit_log
                  where actor = 'head office' and detail like '%DE89…3000%' and detail !~ '0532'";
    assert_eq!(office.count(masked).await, 2);
}

#[tokio::test]
async fn lifting_a_hold_releases_only_that_merchants_returned_disbursements() {
    let office = Office::with(&["a 2023-01-01 DAILY 0", "b 2023-01-01 DAILY 0"]).await;
    office.import(&["1 a 10 2023-01-01", "2 b 10 2023-01-01"]).await;
    office.run("2023-01-02").await;
    let returned = sqlx::query("update disbursements set status = 'returned'");
    returned.execute(&office.database.pool).await.unwrap();
    let only_a_reason = UpdateMerchantRequest { hold_reason: Some("closed".into()), ..change("a") };
    assert_eq!(code(office.merchants().update_merchant(only_a_reason).await), "missing_value");
    let held = sqlx::query("update merchants set return_hold = 'A payment was returned'");
    held.execute(&office.database.pool).await.unwrap();
    for on_hold in [Some(true), Some(false)] {
        let hold =
            UpdateMerchantRequest { on_hold, hold_reason: Some("closed".into()), ..change("a") };
        let merchant = office.merchants().update_merchant(hold).await.unwrap().into_inner();
        assert_eq!(Some(merchant.hold_reason.is_some()), on_hold);
    }
    let all = office.disbursements(None).await;
    assert_eq!([&all[0].status, &all[1].status], ["pending", "returned"]);
}

#[tokio::test]
async fn a_currency_can_change_only_before_it_is_used() {
    let office = Office::with(&["used 2023-01-01 DAILY 0", "unused 2023-01-01 DAILY 15"]).await;
    office.order("a used 1 2023-01-01").await.unwrap();
    let to_yen = |name| UpdateMerchantRequest { currency: Some("JPY".into()), ..change(name) };
    assert_eq!(code(office.merchants().update_merchant(to_yen("used")).await), "currency_in_use");
    assert_eq!(code(office.merchants().update_merchant(to_yen("unused")).await), "missing_value");
    let with_fee =
        UpdateMerchantRequest { minimum_monthly_fee: Some("2800".into()), ..to_yen("unused") };
    office.merchants().update_merchant(with_fee).await.unwrap();
    assert_eq!(get(&office, "unused").await.minimum_monthly_fee, "2800");
    let again = office.merchants().create_merchant(new_merchant("USED 2023-01-01 DAILY 0")).await;
    assert_eq!(code(again), "merchant_exists");
}

#[tokio::test]
async fn a_merchant_sees_its_own_records_and_no_others() {
    let office = Office::with(&["mine 2023-01-01 DAILY 5", "theirs 2023-01-01 DAILY 5"]).await;
    office.import(&["1 mine 10 2023-01-01", "2 theirs 10 2023-01-01"]).await;
    office.run("2023-02-01").await;
    let me = || office.process.as_caller(Role::Merchant, "MINE");
    let (mut merchants, mut payouts) = (MerchantsClient::new(me()), DisbursementsClient::new(me()));

    let listed = merchants.list_merchants(ListMerchantsRequest::default()).await.unwrap();
    assert_eq!(listed.into_inner().data, [get(&office, "mine").await]);
    let listed = payouts.list_disbursements(ListDisbursementsRequest::default()).await.unwrap();
    assert_eq!(listed.into_inner().data, office.disbursements(Some("mine")).await);
    let fees = payouts.list_monthly_fees(ListMonthlyFeesRequest::default()).await.unwrap();
    assert_eq!(fees.get_ref().data.len(), 1);
    OrdersClient::new(me()).get_order(id("1")).await.unwrap();

    let reference = office.disbursements(Some("theirs")).await.remove(0).reference;
    let page = DisbursementPageRequest { reference: reference.clone(), ..Default::default() };
    let filter = ListDisbursementsRequest {
        merchant_reference: Some("theirs".into()),
        ..Default::default()
    };
    assert_eq!(code(merchants.get_merchant(id("theirs")).await), "unknown_merchant");
    assert_eq!(code(payouts.list_disbursements(filter).await), "unknown_merchant");
    assert_eq!(code(OrdersClient::new(me()).get_order(id("2")).await), "unknown_order");
    assert_eq!(code(payouts.get_disbursement(id(&reference)).await), "unknown_disbursement");
    assert_eq!(code(payouts.get_statement(page.clone()).await), "unknown_disbursement");
    assert_eq!(code(payouts.list_disbursement_orders(page).await), "unknown_disbursement");
    assert_eq!(code(merchants.update_merchant(change("mine")).await), "forbidden");
    assert_eq!(code(RunsClient::new(me()).start_run(backfill("2023-02-02")).await), "forbidden");
}

#[tokio::test]
async fn a_merchants_id_is_the_same_without_its_leading_zeros() {
    let office = Office::with(&[]).await;
    let rows =
        ["00123", "123", "124"].map(|id| MerchantRow { id: Some(id.into()), ..row("a", "0") });
    assert_eq!(import(&office, header("merchants"), &rows).await.counts, (1, 1, 1));
    assert_eq!(get(&office, "a").await.id, "00123");
}

#[tokio::test]
async fn ibans_of_pakistan_and_honduras_are_checked_like_any_other() {
    let office = Office::with(&["shop 2023-01-01 DAILY 0"]).await;
    let set = async |iban: &str| {
        let iban = Some(iban.to_owned());
        office.change(UpdateMerchantRequest { iban, ..crate::harness::no_change() }).await
    };
    for iban in ["PK36 SCBL 0000 0011 2345 6702", "HN88CABF00000000000250005469"] {
        set(iban).await.unwrap();
    }
    // The second has the right check digits, and a digit too few.
    for iban in ["PK37SCBL0000001123456702", "HN38CABF0000000000250005469"] {
        assert_eq!(code(set(iban).await), "invalid_iban", "{iban}");
    }
}

//! Saved profiles, and options in any mix.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{
    assert_books_agree,
    cases::{case_file, stack_with_shops},
    fields, import_with, outcome, path, problems, totals,
};

const TILL: &str = "Bon;Datum;Zeit;Betrag;Zahlstatus;Kasse\n\
    1;15.04.2026;00:30;12,-;bezahlt;A\n2;15.04.2026;09:00;7,50;storniert;A\n";

#[tokio::test]
async fn a_saved_profile_reads_a_file_and_says_what_does_not_fit() {
    let stack = stack_with_shops().await;
    let save = async |name: &str, options: &Value| {
        let call = stack.admin.request("PUT", &format!("/v1/import-profiles/{name}"));
        call.json(&json!({"options": options})).send().await
    };
    let options = json!({
        "column.id": "Bon", "column.amount": "Betrag", "column.created_at": "Datum,Zeit",
        "keep.Zahlstatus": "Bezahlt", "timezone": "Europe/Berlin",
    });
    save("till", &options).await.expect(200);
    assert_eq!(stack.admin.get("/v1/import-profiles/TILL").await.expect(200)["options"], options);
    save("shopify", &options).await.expect(409);
    save("broken", &json!({"column.total": "Betrag"})).await.expect(400);
    let log = stack.admin.list("/v1/audit/log").await;
    assert!(fields(&log, &["action", "subject"]).contains(&"import_profile.saved till".into()));

    let dry_run =
        import_with(&stack, "orders", "profile=auto&merchant=shop&dry_run=true", TILL).await;
    assert_eq!((&dry_run["profile"], outcome(&dry_run)), (&json!("till"), [1, 0, 0, 1]));
    assert_eq!(dry_run["ignored_columns"], json!(["Kasse"]));
    let first_row = json!({"id": "1", "merchant_reference": "shop", "amount": "12.00", "created_at": "2026-04-14"});
    assert_eq!(dry_run["preview"][0]["fields"], first_row);
    let skipped = stack.admin.list(&path(&dry_run, "/skipped")).await;
    assert_eq!(fields(&skipped, &["line", "code"]), ["3 not_kept"]);

    let beside = "profile=till&merchant=shop&dry_run=true&keep.Zahlstatus=paid";
    let idle = problems(&stack, &import_with(&stack, "orders", beside, TILL).await).await;
    let [detail] = &fields(&idle, &["detail"])[..] else { panic!("{idle:?}") };
    assert!(detail.contains("keep.Zahlstatus=paid matches no row") && detail.contains("bezahlt"));

    let renamed = TILL.replace("Betrag", "Summe");
    let refusal = stack.admin.import("orders", "profile=till&merchant=shop", renamed).await;
    let detail = refusal.expect(422)["detail"].as_str().unwrap().to_owned();
    assert!(
        detail.contains("\"till\"") && detail.contains("\"Betrag\" (column.amount)"),
        "{detail}"
    );
    stack.admin.import("orders", "profile=nothing", case_file("stored.csv")).await.expect(400);

    // A dry run is confirmed as it was read, whatever has become of its profile.
    stack.admin.request("DELETE", "/v1/import-profiles/till").send().await.expect(204);
    let real = stack.admin.request("POST", &path(&dry_run, "/confirm?wait=true")).send().await;
    assert_eq!(totals(&real.expect(200)), "EUR 12.00 0.00 0.00 2026-04-14 2026-04-14");
}

const CELLS: [(&str, &[&str]); 9] = [
    ("id", &["1", "1", "2", "3", "003", "4", "", "1.2E+11"]),
    ("merchant_reference", &["shop", "shop", "shop", "other", "", "nobody"]),
    ("amount", &["10.00", "10.00", "10.00", "25.00", "-4.00", "0", "1.000", "many"]),
    ("created_at", &["2026-04-15", "2026-04-15", "2026-04-15 01:00 CEST", "03/04/26", ""]),
    ("status", &["paid", "paid", "paid", "refunded", "failed", "disputed", ""]),
    ("refunded", &["", "0", "0", "3.00", "7.00", "99.00"]),
    ("order_id", &["1", "2", ""]),
    ("Currency Code", &["EUR", "EUR", "EUR", "", "JPY"]),
    ("item", &["a", "b"]),
];
const OPTIONS: [&[&str]; 12] = [
    &["merchant=shop", "merchant=nobody"],
    &["keep.status=paid,refunded,disputed", "keep.item=a", "keep.item=z"],
    &["ignore=status", "ignore=item,Currency Code"],
    &["ids=per_merchant"],
    &["lines=sum", "lines=first"],
    &["negative=refund"],
    &["chargeback.status=disputed"],
    &["review.item=b"],
    &["timezone=Europe/Berlin"],
    &["date_order=dmy", "decimal=comma", "column.refunded="],
    &["append=true"],
    &["dry_run=true"],
];

#[tokio::test]
async fn under_any_options_every_row_is_counted_once() {
    const ROWS: u64 = 25;
    let stack = stack_with_shops().await;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut seen = [0; 4];
    for round in 0..40 {
        let mut file = CELLS.map(|(header, _)| header).join(",");
        for _ in 0..ROWS {
            let mut cells =
                CELLS.map(|(_, cells)| (*cells.choose(&mut random).unwrap()).to_owned());
            // A few files in a row share their ids.
            for id in [0, 6].into_iter().filter(|at| cells[*at].len() == 1).collect::<Vec<_>>() {
                cells[id] += &format!("-{}", round / 4);
            }
            file += &format!("\n{}", cells.join(","));
        }
        let chosen = OPTIONS.map(|values| *values.choose(&mut random).unwrap());
        let options: Vec<&str> = chosen.into_iter().filter(|_| random.random_bool(0.4)).collect();
        let import = import_with(&stack, "orders", &options.join("&"), file.clone()).await;

        let counts = outcome(&import);
        assert_eq!(
            (counts.iter().sum(), &import["rows"]),
            (ROWS, &json!(ROWS)),
            "{options:?}\n{file}"
        );
        let mut left_out = stack.admin.list(&path(&import, "/errors")).await;
        left_out.extend(stack.admin.list(&path(&import, "/skipped")).await);
        let mut lines = fields(&left_out, &["line"]);
        lines.sort();
        lines.dedup();
        assert_eq!(lines.len() as u64, counts[2] + counts[3], "{options:?}\n{file}");
        seen = std::array::from_fn(|at| seen[at] + counts[at]);
    }
    assert!(seen.iter().all(|count| *count > 0), "{seen:?}");
    assert_books_agree(&stack).await;
}

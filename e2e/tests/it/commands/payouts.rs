use testkit::Stack;

use super::Shell;

const MERCHANTS: &str = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee
maple,,2023-01-01,DAILY,0
rowan,,2023-01-01,WEEKLY,15
";
const HEADER: &str = "id,merchant_reference,amount,created_at\n";
const BANK: &str = "--from 2023-01-01 --to 2023-02-28 --debtor-name Payer \
                    --debtor-iban DE89370400440532013000";

async fn with_merchants() -> (Stack, Shell) {
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    shell.write("merchants.csv", MERCHANTS);
    shell.ok("remit import merchants - < merchants.csv").await.prints("2 accepted");
    (stack, shell)
}

#[tokio::test]
async fn exit_codes_tell_rejected_rows_from_failure() {
    let (_stack, shell) = with_merchants().await;
    let orders = format!("{HEADER}a,maple,10.00,2023-01-02\nb,maple,ten,2023-01-02\n");
    shell.write("orders.csv", &orders);
    let dry = shell.run("remit import orders orders.csv --dry-run").await;
    dry.exits(3).prints("1 accepted, 0 duplicates, 1 rejected").says("Nothing was stored");
    shell.run("remit orders show a").await.exits(1);

    let confirmed = shell.run("remit imports confirm latest --json").await.exits(3).json();
    assert_eq!(shell.field("remit orders show a", "fee").await, "0.10");
    assert_eq!(shell.json("remit imports errors latest").await["data"][0]["line"], 3);
    assert_eq!(shell.ok("remit imports download latest").await.stdout, orders);
    shell.ok("remit imports errors latest -o bad.csv && remit imports warnings latest").await;
    assert!(shell.read("bad.csv").contains("b,maple,ten"));
    shell.ok(&format!("remit imports void {}", confirmed["id"])).await.prints("Voided at");
    shell.ok("remit imports list --kind orders").await.prints("orders.csv");

    shell.run("remit import orders merchants.csv").await.exits(1).says("amount");
    shell.run("remit import orders missing.csv").await.exits(1).says("cannot read missing.csv");
    let onto_itself = shell.run("remit import orders orders.csv --rejected ./orders.csv").await;
    onto_itself.exits(1).says("overwrite");
    shell.run("remit import orders .").await.exits(1).says("directory");
    let large = "head -c 30000000 /dev/zero > large.csv; remit import orders large.csv";
    shell.run(&format!("{large} --key wrong")).await.exits(1).says("trace id");
    shell.run(&format!("{large} --encoding klingon")).await.exits(1).says("klingon");
}

#[tokio::test]
async fn a_run_is_held_to_its_dry_run_and_a_merchant_gets_a_link() {
    let (stack, shell) = with_merchants().await;
    let run = "remit run --through 2023-01-10 --backfill";
    shell.ok("remit orders create a maple 10 --date 2023-01-02").await;
    let stale = shell.field(&format!("{run} --dry-run"), "digest").await;
    shell.ok("remit orders create b maple 20 --date 2023-01-02").await;
    shell.run(&format!("{run} --digest {stale}")).await.exits(1).says("nothing was run");
    let digest = shell.field(&format!("{run} --dry-run"), "digest").await;
    shell.ok(&format!("{run} --digest {digest}")).await;
    shell.ok("remit disbursements --run latest").await.prints("29.70");

    let link = shell.field("remit merchants sign-in-link maple", "url").await;
    assert!(link.starts_with(&format!("{}/console/sign-in/link?token=", stack.url)), "{link}");
}

#[tokio::test]
async fn from_orders_to_the_bank_and_back() {
    let (_stack, shell) = with_merchants().await;
    let rows = (0..1200).map(|n| format!("o{n},maple,100.00,2023-01-02\n"));
    shell.write("orders.csv", &format!("{HEADER}{}", rows.collect::<String>()));
    shell.ok("remit import orders orders.csv").await.prints("1,200 rows");
    shell.ok("remit merchants create alder --live-on 2023-01-01 --frequency daily").await;
    shell.ok("remit merchants update alder --email pay@alder.example").await.prints("pay@alder");
    shell.run("remit plans create --effective-from today --tier 0:0.95").await.exits(2).says("%");
    shell.ok("remit plans create --merchant alder --effective-from 2023-01-01 --tier 0:2.5%").await;
    shell.ok("remit plans list --merchant alder").await.prints("0.025");
    shell.ok("remit orders create x alder 200 --date 2023-01-05").await.prints("5.00");
    shell.ok("remit refund x 50 --id r --date 2023-01-05").await;

    shell.ok("remit run --through 2023-02-28").await.says("--backfill");
    assert_eq!(shell.json("remit run --through 2023-02-28 --backfill").await["disbursements"], 2);
    shell.ok("remit runs && remit runs latest && remit status").await.prints("119,005.00");
    shell.ok("remit report").await.prints("119,005.00").prints("1,145.00");
    shell.ok("remit report merchants --csv").await.prints("maple,EUR,1,118860.00,1140.00");
    shell.ok("remit report monthly --year 2023").await.prints("2023-01");
    shell.ok("remit monthly-fees --merchant rowan").await.prints("15.00");

    let payouts = shell.json("remit disbursements --merchant maple").await;
    let reference = payouts["data"][0]["reference"].as_str().unwrap();
    let statement = format!("remit statement {reference}");
    assert_eq!(shell.json(&statement).await["lines"].as_array().unwrap().len(), 1200);
    assert_eq!(shell.ok(&format!("{statement} --csv")).await.stdout.lines().count(), 1201);
    assert_eq!(shell.ok(&format!("{statement} --json | head -1")).await.stderr, "");

    shell.ok("remit merchants bank-details maple --name Maple --iban DE89370400440532013000").await;
    shell.ok(&format!("remit bank-file preview {BANK}")).await.prints("118,860.00").prints("alder");
    let file = shell.field(&format!("remit bank-file create {BANK}"), "id").await;
    shell.ok("remit bank-file download latest").await.prints(reference);
    shell.run(&format!("remit bank-file cancel {file}")).await.exits(1).says("confirm");
    shell.ok(&format!("remit bank-file cancel {file} --confirm")).await.prints("cancelled");
    shell.ok(&format!("remit bank-file create {BANK}")).await;
    shell.ok("remit bank-file download latest && remit bank-file paid latest").await;
    shell.ok("remit bank-file list").await.prints("paid");

    let payout = format!("remit disbursements {reference}");
    let sent_as = shell.field(&payout, "end_to_end_id").await;
    shell.ok(&format!("remit bank-file return '{sent_as}' --reason Closed")).await;
    shell.ok("remit merchants list --on-hold").await.prints("maple");
    shell.ok("remit merchants release maple").await;
    assert_eq!(shell.field(&payout, "status").await, "pending");
    shell.ok("remit merchants hold rowan --reason Papers").await.prints("Papers");
    shell.ok("remit verify && remit repost").await;
}

#[tokio::test]
async fn a_table_is_cut_short_and_a_script_gets_every_row() {
    let (_stack, shell) = with_merchants().await;
    let rows = (0..1100).map(|n| format!("shop{n},,2023-01-01,DAILY,0\n"));
    shell.write("more.csv", &format!("{MERCHANTS}{}", rows.collect::<String>()));
    shell.ok("remit import merchants more.csv").await;
    for (options, lines) in [("", 52), ("list --all", 1104), ("--csv", 1103)] {
        let listed = shell.ok(&format!("remit merchants {options}")).await;
        assert_eq!(listed.stdout.lines().count(), lines, "{options}");
        assert_eq!(listed.stderr.contains("There are more"), options.is_empty());
    }
    assert_eq!(shell.json("remit merchants").await["data"].as_array().unwrap().len(), 1102);
    let run = shell.ok("remit run --dry-run").await.prints("There are more");
    assert!(run.stdout.lines().count() < 50, "{}", run.stdout);
    assert!(shell.ok("remit disbursements --csv").await.stdout.starts_with("reference,"));
}

use super::Shell;
use crate::files::cases::{case_file, stack_with_shops};

#[tokio::test]
async fn an_export_is_checked_by_its_totals_and_imported() {
    let stack = stack_with_shops().await;
    let shell = Shell::beside(&stack);
    shell.write("export.csv", &String::from_utf8(case_file("shopify.csv")).unwrap());
    shell.run("remit import orders export.csv").await.exits(1).says("profile=shopify");

    let check = "remit import orders export.csv --profile shopify --merchant shop --dry-run";
    let checked = shell.ok(check).await;
    let checked =
        checked.prints("6 rows of orders: 3 accepted, 0 duplicates, 0 rejected, 3 skipped");
    let checked = checked.prints("Columns not read: Email, Paid at").prints("#1005");
    let totals = checked.stdout.lines().last().unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(totals, ["EUR", "2026-04-15", "2026-04-16", "245.90", "100.00"]);
    shell.ok("remit imports skipped latest").await.prints("pending");

    let save = "remit import-profiles save all-paid --from shopify --keep 'Financial Status=paid' \
                --column id=Id --ids global --lines each";
    shell.ok(save).await.prints("keep.Financial Status=paid\n").prints("column.amount=Total");
    shell.ok("remit import-profiles").await.prints("all-paid").prints("stripe-balance");
    let send = "remit import orders export.csv --profile all-paid --merchant other";
    let id = shell.field(send, "id").await;
    shell.ok("remit orders show 5812345678901").await.prints("105.90");

    shell.ok(send).await;
    shell.run(&format!("remit imports void {id}")).await.exits(1).says("confirm");
    shell.ok(&format!("remit imports void {id} --confirm")).await;
    shell.ok("remit import-profiles delete all-paid").await;
    shell.run("remit import-profiles show all-paid").await.exits(1).says("no profile");
}

//! Recomputes the ledger from its stored rows. The checks are SQL that shares nothing with the write
//! path, and Postgres does the counting, so memory here does not grow with the ledger.

use platform::{Result, db::turns};
use proto::common::Check;
use sqlx::{AssertSqlSafe, PgPool};

/// How many of the records that disagree a check names.
const MAX_NAMED: i64 = 20;

struct Rule {
    name: &'static str,
    /// What holds when the check passes.
    holds: &'static str,
    /// Selects one line of text for each record that disagrees.
    faults: &'static str,
}

const RULES: [Rule; 10] = [
    Rule {
        name: "currencies_sum_to_zero",
        holds: "the balances in each currency sum to zero",
        faults: include_str!("verify/currencies.sql"),
    },
    Rule {
        name: "balances_equal_history",
        holds: "each balance is the sum of its account's entries",
        faults: include_str!("verify/balances.sql"),
    },
    Rule {
        name: "running_balances_follow",
        holds: "each entry's balance_after follows from the entry before",
        faults: include_str!("verify/running_balances.sql"),
    },
    Rule {
        name: "transactions_equal_entries",
        holds: "each transaction has exactly the entries that its amounts call for",
        faults: include_str!("verify/transactions.sql"),
    },
    Rule {
        name: "postings_equal_entries",
        holds: "each posting's entries sum to zero and come to its amount",
        faults: include_str!("verify/postings.sql"),
    },
    Rule {
        name: "conversions_and_reversals_agree",
        holds: "each conversion equals its quote, and each reversal mirrors its original",
        faults: include_str!("verify/settlements.sql"),
    },
    Rule {
        name: "available_follows_pending",
        holds: "each account has set aside the sum of its open pending transfers",
        faults: include_str!("verify/available.sql"),
    },
    Rule {
        name: "pending_transfers_end_once",
        holds: "each pending transfer is open, or has one end that fits it",
        faults: include_str!("verify/pending_transfers.sql"),
    },
    Rule {
        name: "journal_equals_entries",
        holds: "the dated legs of each transaction sum to its entries",
        faults: include_str!("verify/journal.sql"),
    },
    Rule {
        name: "closed_months_take_nothing",
        holds: "nothing was booked in a month after it was closed",
        faults: include_str!("verify/closed_months.sql"),
    },
];

pub async fn ledger(pool: &PgPool) -> Result<Vec<Check>> {
    let _turn = turns::long_work().await?;
    let mut snapshot = pool
        .begin_with("begin isolation level repeatable read read only; set local work_mem = '32MB'")
        .await?;
    let mut checks = Vec::new();
    for Rule { name, holds, faults } in RULES {
        let select = format!(
            "select fault, count(*) over () from ({faults}) as faults (fault) order by 1 limit $1"
        );
        // Planned afresh, since the tables may have grown a thousandfold since the last time.
        let select = sqlx::query_as(AssertSqlSafe(select)).bind(MAX_NAMED).persistent(false);
        let named: Vec<(String, i64)> = select.fetch_all(&mut *snapshot).await?;
        let detail = if named.is_empty() { holds.to_owned() } else { describe(&named) };
        checks.push(Check { name: name.to_owned(), ok: named.is_empty(), detail });
    }
    snapshot.commit().await?;
    Ok(checks)
}

fn describe(named: &[(String, i64)]) -> String {
    let faults: Vec<&str> = named.iter().map(|(fault, _)| fault.as_str()).collect();
    match named.first().map_or(0, |(_, total)| total - MAX_NAMED) {
        more @ 1.. => format!("{}; and {more} more", faults.join("; ")),
        _ => faults.join("; "),
    }
}

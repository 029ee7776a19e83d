//! The tables that every service's database has.

use super::Table;

const OF_THE_CHAIN: &str = "the chain covers it, and a digest covers the chain";
const OF_MIGRATIONS: &str = "a service checks it against its own migrations when it starts";

pub static SHARED: &[Table] = &[
    Table::fixed("audit_log").changing("position"),
    Table::fixed("approvals")
        .changing("status decided_by decider_key_id decider_names decided_at note"),
    Table::left_out("events", "notices of what sealed records say, which are kept for 30 days"),
    Table::left_out("pending_events", "a queue of notices, which decide nothing here"),
    Table::left_out("data_format", "it only says which releases may start"),
    Table::left_out("_platform_migrations", OF_MIGRATIONS),
    Table::left_out("_sqlx_migrations", OF_MIGRATIONS),
    Table::left_out("sealed_parts", OF_THE_CHAIN),
    Table::left_out("recorded_changes", OF_THE_CHAIN),
    Table::left_out("seals", OF_THE_CHAIN),
];

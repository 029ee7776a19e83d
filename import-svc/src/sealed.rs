//! Each table of this service, and how it is sealed against edits by hand.

use platform::seals::Table;

pub static TABLES: &[Table] = &[
    Table::editable("imports"),
    Table::fixed("file_chunks").hashed_by_writer("import_id position data"),
    Table::left_out("problems", "it only explains rows that were not taken"),
    Table::left_out("skipped_rows", "it only explains rows that were not taken"),
    Table::left_out("import_resolutions", "it only takes a reminder off the home page"),
    Table::editable("import_profiles"),
    Table::fixed("merchants"),
    Table::fixed("payers").hashed_by_writer("identity id public_key"),
    Table::fixed("collections").hashed_by_writer(
        "received_at due_at amount import line hash merchant payer permission_id currency",
    ),
    Table::left_out("collection_totals", "verify recomputes it from the collections")
        .checked_by(include_str!("collections/store/wrong_totals.sql")),
];

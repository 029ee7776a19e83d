//! Each table of this service, and how it is sealed against edits by hand.

use platform::seals::Table;

pub static TABLES: &[Table] = &[
    Table::fixed("api_keys")
        .rest_called("role, subject, secret or expiry")
        .with_aspects(&[("revocation", "revoked_at retired_at")]),
    Table::editable("signing_keys"),
    Table::editable("sessions"),
];

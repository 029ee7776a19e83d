//! Who gave a merchant its email address. They may have given their own, so a session that comes
//! from a link to that address counts as them too.

pub mod store;

/// An address that a merchant has just been given.
pub struct NewAddress {
    pub merchant_key: String,
    /// False where it came with the merchant.
    pub is_change: bool,
}

#[derive(sqlx::FromRow)]
pub struct Setter {
    pub counts_as: Vec<String>,
    pub is_change: bool,
}

//! The documents that merchants get, as plain types in and bytes out. No database and no clock, so
//! the same record always gives the same bytes.

mod archive;
pub mod invoice;
mod party;
mod pdf;
pub mod statement;
mod wording;

pub use archive::Archive;
pub use party::{Party, is_country, vat_id};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("EN 16931 allows two decimals and {0} has more, so this invoice comes as PDF only")]
    TooManyDecimals(money::Currency),
    #[error("the PDF could not be written: {0}")]
    Pdf(String),
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

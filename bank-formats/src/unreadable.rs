//! Why a file is refused whole.

use std::io;

use quick_xml::encoding::EncodingError;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "expected a statement (camt.052, camt.053, camt.054 or MT940), a status report \
         (pain.002) or a zip of these, and found {0}"
    )]
    OtherKind(String),
    #[error("the file is cut off: {0}. Download it from the bank again")]
    CutOff(String),
    #[error("{0}")]
    Malformed(String),
    #[error("the file has a document type or an entity of its own, which no bank's file needs")]
    Entity,
    #[error("the file is not {0} text; name its encoding, as in encoding=windows-1252")]
    Encoding(&'static str),
    #[error("the file has more than {limit} {what}")]
    TooLarge { limit: usize, what: &'static str },
    #[error("{name}: {cause}")]
    InZip { name: String, cause: Box<Self> },
}

impl Unreadable {
    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OtherKind(_) => "not_a_bank_file",
            Self::CutOff(_) => "cut_off",
            Self::Malformed(_) | Self::Entity => "malformed_bank_file",
            Self::Encoding(_) => "unknown_encoding",
            Self::TooLarge { .. } => "too_large",
            Self::InZip { cause, .. } => cause.code(),
        }
    }

    pub(crate) fn of_reading(error: &io::Error) -> Self {
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(EncodingError::Other(encoding)) => Self::Encoding(encoding.name()),
            _ => Self::Malformed(format!("the file cannot be read: {error}")),
        }
    }

    /// Says where in the file a malformed value stands.
    pub(crate) fn at(self, place: impl FnOnce() -> String) -> Self {
        match self {
            Self::Malformed(fault) => Self::Malformed(format!("{}: {fault}", place())),
            other => other,
        }
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::of_reading(&error)
    }
}

//! The ways in which people and spreadsheets write a value. Each module here is one cleaning step.

pub mod amount;
pub mod date;
pub mod email;
pub mod id;
pub mod sign;
pub mod survey;

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

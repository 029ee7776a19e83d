//! The payout rules, as plain functions over plain types. Nothing here reads a clock, a database
//! or the wire. Amounts are minor units of the merchant's currency, and days are UTC.

pub mod calendar;
pub mod closing;
pub mod contract;
pub mod correction;
pub mod invoice;
pub mod item;
pub mod matching;
pub mod minimum_fee;
pub mod payment_state;
pub mod payments;
pub mod payout;
pub mod payout_room;
pub mod posting;
pub mod pricing;
pub mod reserve;
pub mod schedule;
pub mod settlement;
pub mod vat;
pub mod waiting;

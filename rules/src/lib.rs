//! The payout rules, as plain functions over plain types.

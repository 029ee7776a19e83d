//! Lots: the sums of orders that came together, which runs pay in place of the orders themselves.

pub mod lines;

//! The files that go to a bank and come from it.

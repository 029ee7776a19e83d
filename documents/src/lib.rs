//! The documents that merchants get, as plain types in and bytes out. No database.

//! What a model calls the retrieval tools.

pub const INSPECT: &str = "squelch_inspect";
pub const SEARCH: &str = "squelch_search";
pub const STATUS: &str = "squelch_status";

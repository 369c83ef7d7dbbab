//! Tests of the engine with the built-in rules. They share one executable, because linking many is slow.

mod command;
mod degeneracy;
mod fold;
mod layers;
mod page;
mod promises;
mod protect;
mod redact;
mod rules;

use std::sync::LazyLock;

use squelch_engine::Catalog;

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::embedded(squelch_rules::FILES));

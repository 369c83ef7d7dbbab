//! One adapter for each agent host.

pub mod hermes;

pub const SETTINGS: &[&crate::config::Setting] = &[];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Hermes,
}

//! A host as an argument.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::hosts::{self, Host};

pub type NamedHost = &'static dyn Host;

pub fn parser() -> impl TypedValueParser<Value = NamedHost> {
    let names = PossibleValuesParser::new(hosts::ALL.iter().map(|host| host.name()));
    names.try_map(|name| hosts::named(&name).ok_or("there is no such host"))
}

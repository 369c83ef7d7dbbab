//! The declaration of a setting, and the values it can take.

use std::fmt;

#[derive(Debug)]
pub struct Setting {
    /// Its key in `config.toml`, with a dot after the table's name.
    pub key: &'static str,
    pub kind: Kind,
    /// As it would be written in a variable; empty for none.
    pub default: &'static str,
    pub help: &'static str,
    /// The variables of the systems that Squelch replaces. Squelch's own wins over them.
    pub aliases: &'static [&'static str],
}

impl Setting {
    pub const fn new(key: &'static str, kind: Kind, default: &'static str, help: &'static str) -> Self {
        Self { key, kind, default, help, aliases: &[] }
    }

    pub const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// `evidence.enabled` is `SQUELCH_EVIDENCE_ENABLED`.
    pub fn variable(&self) -> String {
        format!("SQUELCH_{}", self.key.replace('.', "_").to_ascii_uppercase())
    }

    /// Its own variable, and then its aliases.
    pub fn variables(&self) -> impl Iterator<Item = String> + use<> {
        std::iter::once(self.variable()).chain(self.aliases.iter().map(|&alias| alias.into()))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Flag,
    Number,
    Text,
    /// Separated by commas in a variable.
    List,
    Choice(&'static [&'static str]),
}

impl Kind {
    pub fn parse(self, raw: &str) -> Option<Value> {
        let raw = raw.trim();
        match self {
            Self::Flag => match raw.to_ascii_lowercase().as_str() {
                "1" | "true" | "yes" | "on" | "enabled" => Some(Value::Flag(true)),
                "0" | "false" | "no" | "off" | "disabled" => Some(Value::Flag(false)),
                _ => None,
            },
            Self::Number => raw.parse().ok().map(Value::Number),
            Self::Text => (!raw.is_empty()).then(|| Value::Text(raw.into())),
            Self::List => {
                let items = raw.split(',').map(str::trim).filter(|item| !item.is_empty());
                Some(Value::List(items.map(String::from).collect()))
            }
            Self::Choice(choices) => {
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(raw)).map(|&choice| Value::Text(choice.into()))
            }
        }
    }

    pub(crate) fn convert(self, value: &toml::Value) -> Option<Value> {
        match (self, value) {
            (_, toml::Value::String(raw)) => self.parse(raw),
            (Self::Flag, toml::Value::Boolean(flag)) => Some(Value::Flag(*flag)),
            (Self::Number, toml::Value::Integer(number)) => u64::try_from(*number).ok().map(Value::Number),
            (Self::List, toml::Value::Array(items)) => {
                items.iter().map(|item| item.as_str().map(String::from)).collect::<Option<_>>().map(Value::List)
            }
            _ => None,
        }
    }

    pub fn expected(self) -> String {
        match self {
            Self::Flag => "true or false".into(),
            Self::Number => "a whole number, 0 or more".into(),
            Self::Text => "text".into(),
            Self::List => "a list of strings".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(untagged)]
pub enum Value {
    Unset,
    Flag(bool),
    Number(u64),
    Text(String),
    List(Vec<String>),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => out.write_str("(unset)"),
            Self::Flag(flag) => flag.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
            Self::List(items) => write!(out, "[{}]", items.join(", ")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Variable(String),
    File,
    Default,
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Variable(name) => name,
            Self::File => "config.toml",
            Self::Default => "default",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Resolved {
    pub value: Value,
    pub source: Source,
    pub ignored: Vec<Ignored>,
}

/// A variable that was set but is not valid.
#[derive(Clone, Debug)]
pub struct Ignored {
    pub variable: String,
    pub raw: String,
    pub expected: String,
}

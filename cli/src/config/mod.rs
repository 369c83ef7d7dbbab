//! Settings. Each comes from a variable, else from `config.toml`, else from its default.

mod file;
mod setting;

use std::path::PathBuf;

pub use file::ConfigFile;
pub use setting::{Ignored, Kind, Resolved, Setting, Source, Value};

use crate::context::Context;

pub const DATA_DIR: Setting =
    Setting::new("data_dir", Kind::Text, "", "The folder for evidence and statistics outside a Hermes profile");

/// Every setting, for `doctor` and the manual. Each feature declares its own.
pub fn all() -> impl Iterator<Item = &'static Setting> {
    let features: [&[&Setting]; 10] = [
        &[&DATA_DIR],
        crate::pipeline::SETTINGS,
        crate::library::SETTINGS,
        crate::evidence::SETTINGS,
        crate::stats::SETTINGS,
        crate::wrap::SETTINGS,
        crate::hosts::hermes::SETTINGS,
        crate::hosts::SETTINGS,
        crate::guard::SETTINGS,
        crate::memory::SETTINGS,
    ];
    features.into_iter().flatten().copied()
}

impl Context {
    /// `config.toml`, read once per context.
    pub fn config_file(&self) -> &ConfigFile {
        self.config_file.get_or_init(|| ConfigFile::load(self.config_dir()))
    }

    /// A setting's value, where it came from, and the invalid values that were passed over.
    pub fn resolve(&self, setting: &Setting) -> Resolved {
        let mut ignored = Vec::new();
        let variables = std::iter::once(setting.variable()).chain(setting.aliases.iter().map(|&alias| alias.into()));
        let from_variables = variables.filter_map(|name| {
            let raw = self.var(&name)?;
            Some((setting.kind.parse(&raw), Source::Variable(name), raw))
        });
        let from_file = std::iter::once_with(|| {
            let value = self.config_file().get(setting.key)?;
            Some((setting.kind.convert(value), Source::File, value.to_string()))
        });
        for (value, source, raw) in from_variables.chain(from_file.flatten()) {
            match value {
                Some(value) => return Resolved { value, source, ignored },
                None => ignored.push(Ignored { source, raw, expected: setting.kind.expected() }),
            }
        }
        Resolved {
            value: setting.kind.parse(setting.default).unwrap_or(Value::Unset),
            source: Source::Default,
            ignored,
        }
    }

    pub fn flag(&self, setting: &Setting) -> bool {
        self.resolve(setting).value == Value::Flag(true)
    }

    /// `None` if the setting is unset and has no default.
    pub fn number(&self, setting: &Setting) -> Option<u64> {
        if let Value::Number(number) = self.resolve(setting).value { Some(number) } else { None }
    }

    /// `None` if the setting is unset and has no default.
    pub fn text(&self, setting: &Setting) -> Option<String> {
        if let Value::Text(text) = self.resolve(setting).value { Some(text) } else { None }
    }

    pub fn list(&self, setting: &Setting) -> Vec<String> {
        if let Value::List(items) = self.resolve(setting).value { items } else { Vec::new() }
    }

    /// A text setting as a path, with a leading `~/` expanded.
    pub fn path(&self, setting: &Setting) -> Option<PathBuf> {
        let text = self.text(setting)?;
        match text.strip_prefix("~/") {
            Some(rest) => Some(self.home_dir()?.join(rest)),
            None => Some(text.into()),
        }
    }
}

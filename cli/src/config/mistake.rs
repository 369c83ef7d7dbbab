//! Judges a key of `config.toml` that names no setting, or has a value that its setting cannot take.

use similar::TextDiff;
use toml::Value;

use super::keys::{ALL, TUNING};
use super::setting::{self, Kind, Setting};

/// The share of their letters that two names have in common, if one is taken for a slip of the other.
const LIKENESS: f32 = 0.7;

pub struct Mistake {
    pub text: String,
    /// Whether the default that then applies cannot be something that the user meant to forbid.
    pub is_harmless: bool,
}

impl Mistake {
    pub fn find(key: &str, value: &Value) -> Option<Self> {
        let only_tunes = |setting: &Setting| TUNING.iter().any(|tuning| tuning.key == setting.key);
        if let Some(setting) = ALL.iter().find(|setting| setting.key == key) {
            return setting.kind.convert(value).is_none().then(|| Self {
                text: format!("{key} = {value} is not {}", setting.kind.expected()),
                is_harmless: only_tunes(setting),
            });
        }
        Some(match likeliest(key) {
            Some(meant) => Self {
                text: format!("there is no setting `{key}`, but there is `{}`", meant.key),
                is_harmless: only_tunes(meant),
            },
            // It may be a newer release's. But whatever it switches off would stay on.
            None => Self {
                text: format!("there is no setting `{key}`"),
                is_harmless: Kind::Flag.convert(value) != Some(setting::Value::Flag(false)),
            },
        })
    }
}

/// The setting that was meant, also if it stands in the wrong table.
fn likeliest(key: &str) -> Option<&'static Setting> {
    let key = key.to_lowercase();
    let ratio = |left: &str, right: &str| TextDiff::from_chars(left, right).ratio();
    let scored = ALL.iter().map(|&setting| (setting, ratio(&key, setting.key), ratio(name(&key), name(setting.key))));
    let alike = scored.filter(|&(_, whole, name)| whole.max(name) >= LIKENESS);
    alike.max_by(|left, right| (left.1 + left.2).total_cmp(&(right.1 + right.2))).map(|(setting, ..)| setting)
}

fn name(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

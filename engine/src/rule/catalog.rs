//! The rules in force. A file is parsed only when something asks for it.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;

use super::compiled::Compiled;
use super::file::from_toml;
use super::{Budgets, Problem, RuleFile, Section, Summary, Text, When};

/// The id of the rule that holds the sizes for every tool.
const BUDGETS: &str = "budgets";

/// Where a rule comes from. A later layer overrides an earlier one by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    BuiltIn,
    User,
    Project,
    RulesDir,
}

/// A built-in file's path, summary, text and packed forms, as `squelch_rules::File` describes them.
type Embedded = (&'static str, &'static str, &'static str, [&'static [u8]; 3]);

type Loader = Box<dyn Fn() -> Option<String> + Send + Sync>;

/// One valid rule file.
pub struct Rule {
    pub path: Cow<'static, str>,
    pub layer: Layer,
    /// That of the first rule with its id. A rule takes the place of the one that it replaces, and so its precedence.
    pub(crate) first_layer: Layer,
    /// False for a project's rule, unless it selects just what the rule that it replaces did.
    pub(crate) is_selected_as_trusted: bool,
    pub summary: Summary,
    loader: Option<Loader>,
    /// A built-in file as MessagePack, which is read ten times as fast as TOML but has no spans.
    packed: Option<[&'static [u8]; 3]>,
    source: OnceCell<Option<Cow<'static, str>>>,
    file: OnceCell<Option<Box<RuleFile>>>,
    compiled: OnceCell<Compiled>,
}

impl Rule {
    fn unread(path: Cow<'static, str>, layer: Layer, summary: Summary) -> Self {
        let (source, file, compiled) = Default::default();
        let is_selected_as_trusted = layer != Layer::Project;
        Self {
            path,
            layer,
            first_layer: layer,
            is_selected_as_trusted,
            summary,
            loader: None,
            packed: None,
            source,
            file,
            compiled,
        }
    }

    /// Parses and validates a file.
    pub fn parse(path: String, layer: Layer, source: String) -> Result<Self, Vec<Problem>> {
        let file = RuleFile::parse(&source)?;
        let unread = Self::unread(path.into(), layer, from_toml(&source).map_err(|problem| vec![problem])?);
        Ok(Self { source: Some(source.into()).into(), file: Some(Box::new(file)).into(), ..unread })
    }

    /// A file that [`Rule::parse`] accepted earlier. `loader` reads it again if it is selected.
    pub fn summarised(path: String, layer: Layer, summary: Summary, loader: Loader) -> Self {
        Self { loader: Some(loader), ..Self::unread(path.into(), layer, summary) }
    }

    pub fn id(&self) -> &str {
        self.summary.id()
    }

    /// `None` if the file has gone since it was summarised.
    pub fn source(&self) -> Option<&str> {
        self.source.get_or_init(|| self.loader.as_ref().and_then(|load| load()).map(Cow::Owned)).as_deref()
    }

    /// `None` if the file has gone or broken since it was summarised.
    pub fn file(&self) -> Option<&RuleFile> {
        let read = || match self.packed {
            Some([file, ..]) => rmp_serde::from_slice(file).ok(),
            None => self.located_file().map(Box::new),
        };
        self.file.get_or_init(read).as_deref()
    }

    /// The file parsed afresh from its text, so that it has spans even if it is built in.
    pub(crate) fn located_file(&self) -> Option<RuleFile> {
        RuleFile::parse_unchecked(self.source()?).ok()
    }

    pub(crate) fn compiled(&self) -> Option<&Compiled> {
        let file = self.file()?;
        Some(self.compiled.get_or_init(|| {
            let [_, prepared, dfas] = self.packed.unwrap_or_default();
            Compiled::new(file, rmp_serde::from_slice(prepared).unwrap_or_default(), dfas)
        }))
    }
}

/// Every rule in force, after overrides.
#[derive(Default)]
pub struct Catalog {
    rules: Vec<Rule>,
    /// For each section, the rules that have it.
    by_section: [OnceCell<Vec<usize>>; Section::Wrapper as usize + 1],
    derived: Mutex<FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Catalog {
    /// The catalog of `squelch_rules::FILES`.
    pub fn embedded(files: &[Embedded]) -> Self {
        let rules = files.iter().map(|&(path, summary, source, packed)| Rule {
            packed: Some(packed),
            source: Some(source.into()).into(),
            ..Rule::unread(path.into(), Layer::BuiltIn, Summary(summary.into()))
        });
        Self { rules: rules.collect(), ..Self::default() }
    }

    /// Adds rules, each of which replaces or disables any earlier one with its id.
    #[must_use]
    pub fn overlay(self, later: Vec<Rule>) -> Self {
        if later.is_empty() {
            return self;
        }
        let mut rules = self.rules;
        let mut places: FxHashMap<String, usize> = rules.iter().map(|rule| rule.id().into()).zip(0..).collect();
        for mut rule in later {
            let place = *places.entry(rule.id().into()).or_insert(rules.len());
            let Some(replaced) = rules.get_mut(place) else {
                rules.push(rule);
                continue;
            };
            let selects = |rule: &Rule| rule.file()?.when.as_ref().map(When::terms);
            rule.first_layer = replaced.first_layer;
            rule.is_selected_as_trusted =
                rule.is_selected_as_trusted || (replaced.is_selected_as_trusted && selects(replaced) == selects(&rule));
            *replaced = rule;
        }
        rules.retain(|rule| !rule.summary.is_disabled());
        Self { rules, ..Self::default() }
    }

    /// In the order in which their ids first came.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn get(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id() == id)
    }

    /// The size up to which an answer stays whole, where no tool's rule says.
    pub fn budgets(&self) -> Budgets {
        self.get(BUDGETS).and_then(Rule::file).map(|file| file.budget).unwrap_or_default()
    }

    /// Parses the files that have `section`.
    pub fn with_section(&self, section: Section) -> impl Iterator<Item = (&Rule, &RuleFile)> {
        let find = || (0..self.rules.len()).filter(|&index| self.rules[index].summary.has(section)).collect();
        let having: &Vec<usize> = self.by_section[section as usize].get_or_init(find);
        having.iter().map(|&index| &self.rules[index]).filter_map(|rule| Some((rule, rule.file()?)))
    }

    /// Something compiled from this catalog, built on first use and kept by its type.
    pub fn derived<T: Any + Send + Sync>(&self, build: impl FnOnce(&Self) -> T) -> Arc<T> {
        let lock = || self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(&TypeId::of::<T>()).cloned();
        // Built outside the lock, since `build` may ask for another derived value.
        let value = known.unwrap_or_else(|| {
            let built = Arc::new(build(self));
            lock().entry(TypeId::of::<T>()).or_insert(built).clone()
        });
        value.downcast().expect("stored under its own type")
    }

    /// The rules that `rule` uses, directly or not, each once. A cycle or an unknown id does no harm here.
    pub(crate) fn used_by<'c>(&'c self, rule: &'c Rule) -> Vec<&'c Rule> {
        let mut found: Vec<&Rule> = Vec::new();
        let (mut next, mut visited) = (Some(rule), 0);
        while let Some(user) = next {
            for used in uses(user).iter().filter_map(|id| self.get(id)) {
                if !found.iter().any(|known| std::ptr::eq(*known, used)) {
                    found.push(used);
                }
            }
            next = found.get(visited).copied();
            visited += 1;
        }
        found
    }

    /// Every `use` that names no rule or leads back to its own file.
    pub fn check_uses(&self) -> Vec<(&Rule, Problem)> {
        let each = self.rules().iter().flat_map(|rule| uses(rule).iter().map(move |id| (rule, id)));
        each.filter_map(|(rule, id)| {
            let (message, fix) = match self.get(id) {
                None => (format!("no rule has the id `{}`", id.as_str()), "`squelch rules list` shows the ids"),
                Some(used) if self.used_by(used).iter().any(|found| found.id() == rule.id()) => (
                    format!("`{}` and `{}` use each other in a cycle", rule.id(), used.id()),
                    "move what they share into a third file, and use that from both",
                ),
                Some(_) => return None,
            };
            Some((rule, Problem { span: id.span(), message, fix: fix.into() }))
        })
        .collect()
    }
}

fn uses(rule: &Rule) -> &[Text] {
    rule.file().map_or(&[], |file| &file.uses)
}

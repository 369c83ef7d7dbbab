//! What each variable, array, object and function of a script may ever hold.
//!
//! Order is ignored: a place holds all that is put into it anywhere. That covers loops, callbacks and aliases at once.

use std::collections::{BTreeMap, BTreeSet};

/// The fields of a reply that are the same whether or not its output was compacted.
const STEADY_FIELDS: [&str; 4] = ["exit_code", "session_id", "chunk_id", "wall_time_seconds"];
/// Where an error, or a reply of unknown form, has its text.
const TEXT_FIELDS: [&str; 3] = ["output", "message", "stack"];
/// Through these a script could change what a built-in does.
const BARRED_FIELDS: [&str; 3] = ["constructor", "prototype", "__proto__"];

/// The script may do more with an output than print it.
pub struct Doubt;

pub type Checked<T = Value> = Result<T, Doubt>;

pub fn require(holds: bool) -> Checked<()> {
    holds.then_some(()).ok_or(Doubt)
}

/// The node that makes an array, an object, a function or a scope.
pub type Site = usize;

/// A promise counts as what it resolves to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Owes nothing to an output.
    Plain,
    /// Has a command's output in it, and so may only be printed.
    Output,
    /// What the shell tool returns.
    Reply,
    /// An array or an object.
    Holder(Site),
    Function(Site),
    /// A built-in that shows its argument to the model.
    Printer,
}

/// All that an expression may be.
pub type Value = BTreeSet<Kind>;

pub fn only(kind: Kind) -> Value {
    Value::from([kind])
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// A variable, a property or an index.
    Named(String),
    /// Somewhere in an array.
    Item,
    /// Under a key that is made at run time.
    Unknown,
    Argument(usize),
    Returned,
}

impl From<&str> for Slot {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

#[derive(Default)]
pub struct Places {
    held: BTreeMap<Site, BTreeMap<Slot, Value>>,
    pub has_grown: bool,
}

impl Places {
    pub fn get(&self, site: Site, slot: &Slot) -> Value {
        self.held.get(&site).and_then(|slots| slots.get(slot)).cloned().unwrap_or_default()
    }

    pub fn add(&mut self, site: Site, slot: Slot, value: &Value) {
        let held = self.held.entry(site).or_default().entry(slot).or_default();
        self.has_grown |= !value.is_subset(held);
        held.extend(value);
    }

    /// A new array or object.
    pub fn holder(&mut self, site: Site, fields: impl IntoIterator<Item = (Slot, Value)>) -> Checked {
        let holder = only(Kind::Holder(site));
        fields.into_iter().try_for_each(|(slot, value)| self.write(&holder, &slot, &value))?;
        Ok(holder)
    }

    /// Always partly plain, since the field may be missing or a built-in may have filled it.
    pub fn read(&self, object: &Value, slot: &Slot) -> Checked {
        require(!slot.is_among(&BARRED_FIELDS))?;
        let mut value = only(Kind::Plain);
        for kind in object {
            match kind {
                Kind::Plain => {}
                Kind::Reply if slot.is_among(&STEADY_FIELDS) => {}
                Kind::Reply => value.extend([Kind::Output]),
                Kind::Output if slot.is_among(&TEXT_FIELDS) => value.extend([Kind::Output]),
                Kind::Holder(site) => {
                    value.extend(self.slots(*site).filter(|(key, _)| key.may_be(slot)).flat_map(|(_, held)| held));
                }
                Kind::Output | Kind::Function(_) | Kind::Printer => return Err(Doubt),
            }
        }
        Ok(value)
    }

    pub fn items(&self, list: &Value) -> Checked {
        self.read(list, &Slot::Unknown)
    }

    pub fn write(&mut self, object: &Value, slot: &Slot, value: &Value) -> Checked<()> {
        // As `toString`, `then` or `map`, a function would be called unseen.
        require(!has_function(value) && !slot.is_among(&BARRED_FIELDS))?;
        for kind in object {
            match kind {
                Kind::Holder(site) => self.add(*site, slot.clone(), value),
                _ => require(!self.leads_to_output(value))?,
            }
        }
        Ok(())
    }

    /// For a value that goes where it cannot be followed.
    pub fn plain(&self, value: &Value) -> Checked {
        require(!self.leads_to_output(value)).map(|()| only(Kind::Plain))
    }

    pub fn as_text(&self, value: &Value) -> Value {
        only(if self.leads_to_output(value) { Kind::Output } else { Kind::Plain })
    }

    fn leads_to_output(&self, value: &Value) -> bool {
        let (mut seen, mut next) = (Value::new(), Vec::from_iter(value));
        while let Some(kind) = next.pop() {
            match kind {
                Kind::Output | Kind::Reply => return true,
                Kind::Holder(site) | Kind::Function(site) if seen.insert(*kind) => {
                    let is_reachable = |slot: &Slot| matches!(kind, Kind::Holder(_)) || *slot == Slot::Returned;
                    next.extend(self.slots(*site).filter(|(slot, _)| is_reachable(slot)).flat_map(|(_, held)| held));
                }
                _ => {}
            }
        }
        false
    }

    fn slots(&self, site: Site) -> impl Iterator<Item = (&Slot, &Value)> {
        self.held.get(&site).into_iter().flatten()
    }
}

pub fn has_function(value: &Value) -> bool {
    value.iter().any(|kind| matches!(kind, Kind::Function(_)))
}

impl Slot {
    fn may_be(&self, read: &Self) -> bool {
        match (self, read) {
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            (Self::Item, Self::Named(name)) => name.parse::<u32>().is_ok(),
            _ => self == read,
        }
    }

    fn is_among(&self, names: &[&str]) -> bool {
        matches!(self, Self::Named(name) if names.contains(&name.as_str()))
    }
}

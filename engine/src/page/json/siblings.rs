//! Finds the elements of an array that differ from the others.

use super::Finding;

/// Among fewer elements, none is the odd one.
const MIN_ELEMENTS: u64 = 8;
/// A value is odd if at most this share of the elements has it, and one other value is in most of them.
const MAX_ODD_PERCENT: u64 = 5;
const MIN_USUAL_PERCENT: u64 = 50;
/// A member with more values than this is a name or a measure, and is no longer followed.
const MAX_VALUES: usize = 16;
/// A record's state often comes last, after a long description.
pub const MAX_TRAITS: usize = 192;
/// The elements that are named for each odd value.
const EXAMPLES: usize = 5;

/// Something in which elements may differ.
#[derive(Clone, PartialEq, Eq)]
pub enum Trait {
    /// The keys of an element and the kinds of their values.
    Form,
    /// The member at this path within it.
    Member(String),
}

struct Value {
    text: String,
    count: u64,
    examples: Vec<Finding>,
}

#[derive(Default)]
pub struct Siblings {
    /// In the order of the first element, which the others mostly keep. No values are held for a trait with too many.
    traits: Vec<(Trait, Option<Vec<Value>>)>,
}

impl Siblings {
    /// `element` describes the one that has these traits.
    pub fn add(&mut self, traits: Vec<(Trait, String)>, element: impl Fn() -> Finding) {
        let mut next = 0;
        for (name, text) in traits {
            let mut order = (next..self.traits.len()).chain(0..next);
            let index = match order.find(|&index| self.traits[index].0 == name) {
                Some(index) => index,
                None if self.traits.len() == MAX_TRAITS => continue,
                None => {
                    self.traits.push((name, Some(Vec::new())));
                    self.traits.len() - 1
                }
            };
            next = index + 1;
            let Some(values) = &mut self.traits[index].1 else { continue };
            let known = values.iter().position(|value| value.text == text).unwrap_or_else(|| {
                values.push(Value { text, count: 0, examples: Vec::new() });
                values.len() - 1
            });
            let value = &mut values[known];
            value.count += 1;
            if value.examples.len() < EXAMPLES {
                value.examples.push(element());
            }
            if values.len() > MAX_VALUES {
                self.traits[index].1 = None;
            }
        }
    }

    /// The rarest first.
    pub fn odd_ones(self, elements: u64) -> Vec<Finding> {
        let mut odd = Vec::new();
        for (name, values) in self.traits.into_iter().filter(|_| elements >= MIN_ELEMENTS) {
            let values = values.unwrap_or_default();
            if !values.iter().any(|value| value.count * 100 >= elements * MIN_USUAL_PERCENT) {
                continue;
            }
            let is_odd = |value: &Value| value.count == 1 || value.count * 100 <= elements * MAX_ODD_PERCENT;
            for Value { text, count, examples } in values.into_iter().filter(is_odd) {
                let what = match &name {
                    Trait::Form => "differs in its keys or types".into(),
                    Trait::Member(path) if path.is_empty() => "differs".into(),
                    Trait::Member(path) => format!("differs in {path} = {text}"),
                };
                let remark = format!("{what} ({count} of {elements})");
                odd.extend(examples.into_iter().map(|example| (count, Finding { remark: remark.clone(), ..example })));
            }
        }
        odd.sort_by_key(|(count, _)| *count);
        odd.into_iter().map(|(_, finding)| finding).collect()
    }
}

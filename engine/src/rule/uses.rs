//! Follows `use` from rule to rule.

use super::{Catalog, Problem, Rule, Text};

impl Catalog {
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

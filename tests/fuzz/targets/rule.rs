//! Rule files. An input is a file, a zero byte, and a run to reduce with it.

#![no_main]

use squelch_engine::Catalog;
use squelch_engine::rule::{GENERIC, Layer, Rule};
use squelch_fuzz::promises::reduce_and_check;
use squelch_fuzz::{CATALOG, Run, split_once};

/// Every input needs a new catalog, and compiling all the built-in rules for each would take most of the time.
fn base_catalog() -> Catalog {
    let paths = [GENERIC, "words"].map(|id| &CATALOG.get(id).expect("a built-in rule").path[..]);
    let files: Vec<_> = squelch_rules::FILES.iter().copied().filter(|(path, ..)| paths.contains(path)).collect();
    Catalog::embedded(&files)
}

squelch_fuzz::fuzz_target!(|input: &[u8]| {
    let (source, run) = split_once(input, 0).unwrap_or((input, &[]));
    let Ok(source) = std::str::from_utf8(source) else { return };
    let rule = match Rule::parse("fuzz.toml".into(), Layer::User, source.into()) {
        Ok(rule) => rule,
        Err(problems) => {
            assert!(!problems.is_empty(), "refused without a reason");
            for problem in problems {
                assert!(source.get(problem.span.clone()).is_some(), "{problem:?} points outside the text");
                assert!(!problem.message.is_empty() && !problem.fix.is_empty(), "{problem:?} does not say enough");
            }
            return;
        }
    };
    let Some(run) = Run::read(run) else { return };
    // From the second call on, a user's rule comes from the index in this form.
    let source = source.to_owned();
    let load = Box::new(move || Some(source.clone()));
    let indexed = Rule::summarised("fuzz.toml".into(), Layer::User, rule.summary.clone(), load);
    let rule = if run.variant % 2 == 0 { rule } else { indexed };
    assert!(rule.file().is_some(), "an accepted rule cannot be read again");
    reduce_and_check(&base_catalog().overlay(vec![rule]), &run);
});

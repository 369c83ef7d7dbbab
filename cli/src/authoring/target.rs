//! Finds the commands of a line that a new rule is for, and the pattern that names each.

use squelch_engine::Catalog;
use squelch_engine::command::{ShellLine, classify, join};
use squelch_engine::rule::{ArgvPattern, Layer, Section};

/// Enough for a subcommand and its subject, as in `npm run lint`.
const MAX_OPERANDS: usize = 2;

#[derive(Clone, PartialEq, Eq)]
pub struct Target {
    /// The program, and the operands that say what it does.
    pub words: Vec<String>,
    /// Whether a rule already reads its output as that of a tool.
    pub is_known: bool,
}

impl Target {
    /// One for each command that may have printed the output, behind its wrappers and in front of its filters.
    pub fn all_in(catalog: &Catalog, line: &ShellLine) -> Vec<Self> {
        let commands = line.producers().filter(|commands| commands.len() > 1);
        let lines = commands.map_or(vec![line.clone()], |all| all.iter().map(|argv| join(argv).into()).collect());
        let mut targets = Vec::new();
        for line in lines {
            let command = classify(catalog, &line);
            let is_main = |argv: &&Vec<String>| argv.first().map(String::as_str) == command.main_program();
            let main = command.invocations.iter().map(|invocation| &invocation.argv).rfind(is_main);
            targets.extend(main.map(|argv| Self::of(catalog, argv)).filter(|target| !targets.contains(target)));
        }
        targets
    }

    /// A known tool is named as its rule names it, since its further operands are only files and filters.
    fn of(catalog: &Catalog, argv: &[String]) -> Self {
        let whens = catalog.with_section(Section::When).filter(|(rule, _)| rule.layer == Layer::BuiltIn);
        let whens: Vec<_> = whens.filter_map(|(_, file)| file.when.as_ref()).collect();
        let is_claimed = |argv: &[String], as_runner: bool| {
            let mut patterns = whens.iter().filter(|when| when.runner == as_runner).flat_map(|when| &when.argv);
            patterns.any(|pattern| ArgvPattern::matches(pattern, argv))
        };
        let mut words = leading_words(argv, is_claimed(argv, true));
        while words.len() > 1 && !ArgvPattern::matches(&pattern(&words), argv) {
            words.pop();
        }
        words.truncate((1..=words.len()).find(|&count| is_claimed(&words[..count], false)).unwrap_or(words.len()));
        Self { words, is_known: is_claimed(argv, false) }
    }

    /// The pattern for `argv`.
    pub fn pattern(&self) -> String {
        pattern(&self.words)
    }

    /// The first `count` words, as part of an id or a file's name.
    pub fn slug(&self, count: usize) -> String {
        let words = self.words.iter().take(count).flat_map(|word| word.split(|it: char| !it.is_ascii_alphanumeric()));
        let slug = words.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
        if slug.is_empty() { "tool".into() } else { slug }
    }
}

/// The program, and its subcommands or the script that it runs.
fn leading_words(argv: &[String], runs_tasks: bool) -> Vec<String> {
    let mut words = vec![argv[0].clone()];
    for (before, word) in argv.iter().zip(&argv[1..]) {
        if word.starts_with('-') || word.parse::<f64>().is_ok() {
            if words.len() > 1 {
                break;
            }
            continue;
        }
        let name = word.rsplit('/').next().filter(|name| name.contains('.')).unwrap_or(word);
        let is_file = name.contains(['.', '/']);
        let is_name = name.contains(char::is_alphabetic)
            && name.chars().all(|letter| letter.is_alphanumeric() || "-_:./".contains(letter));
        // A word after an option is most likely its value.
        if !is_name || (before.starts_with('-') && !is_file && !runs_tasks) || (is_file && words.len() > 1) {
            break;
        }
        words.push(name.into());
        if is_file || words.len() > MAX_OPERANDS {
            break;
        }
    }
    words
}

/// A pattern has no quoting, so `*` stands for each character that means something in one.
fn pattern(words: &[String]) -> String {
    let glob = |word: &String| word.replace(|it: char| !it.is_alphanumeric() && !"-_:./+".contains(it), "*");
    words.iter().map(glob).collect::<Vec<_>>().join(" ")
}

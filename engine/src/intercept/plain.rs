//! The forms of a line that may be recorded. Bash, zsh and dash read them alike, and none can tell that it is.

use crate::command::shell::{Body, Compound, Item, Joint, Redirect, Script, Simple, Stage, Word};
use crate::command::{SimpleCommand, simple_commands_of};

/// The shells' own commands and keywords, but for those that only print, test, move, set a variable or read a file.
const NOT_PLAIN: &str = "alias autoload bg bind bindkey break builtin caller compgen complete continue coproc declare \
    disable disown emulate enable end eval exec fc fg float foreach functions getopts hash history integer jobs let \
    limit local logout mapfile nocorrect noglob print read readarray readonly repeat return sched set setopt shift \
    shopt suspend times trap typeset ulimit unalias unfunction unhash unlimit unsetopt wait zmodload";
/// The shells' own variables start like this. Many tell what ran last, or where.
const OWN_VARIABLES: [&str; 8] = ["_", "BASH", "FUNC", "LINENO", "ERRNO", "ZSH", "func", "zsh"];
/// Any command changes these, so a step that reads one is marked in another way.
pub(super) const PIPE_STATUSES: [&str; 2] = ["PIPESTATUS", "pipestatus"];
/// A program that opens one of these anew writes at another offset than the shell's.
const OWN_STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"];
/// Apple's bash 3.2 rejects these, and its message would quote the line with our marks in it.
const NEWER_OPERATORS: [&str; 2] = ["|&", "&>>"];

/// Simple commands, joined by `;`, `&&`, `||`, `|` or line ends, perhaps in brackets, a `for` or an `if`.
pub(super) fn is_plain(line: &str, script: &Script) -> bool {
    // A sourced file may turn on `set -e`, and zsh then treats the status of a compound command in a way of its own.
    let sources = |simple: &SimpleCommand| simple.argv.first().is_some_and(|it| it == "." || it == "source");
    let is_compound =
        |stage: &Stage| matches!(stage.body, Body::Compound { .. }) && !line[stage.span.clone()].starts_with('(');
    if simple_commands_of(script).iter().any(sources) && script.iter().flat_map(|item| &item.stages).any(is_compound) {
        return false;
    }
    !line.contains(|letter: char| letter.is_control() && !"\n\t".contains(letter))
        && !line.ends_with('\\')
        && !OWN_STREAMS.iter().chain(&NEWER_OPERATORS).any(|text| line.contains(text))
        && are_plain(line, script)
}

fn are_plain(line: &str, script: &Script) -> bool {
    let is_plain = |item: &Item| {
        item.joint != Joint::Background && !item.negated && item.stages.iter().all(|stage| is_plain_stage(line, stage))
    };
    script.iter().all(is_plain)
}

fn is_plain_stage(line: &str, stage: &Stage) -> bool {
    let has_plain_body = match &stage.body {
        Body::Simple(simple) => is_plain_command(line, simple),
        Body::Compound { kind, scripts, .. } => {
            let is_known = *kind == Compound::Group
                || ["for ", "if "].iter().any(|keyword| line[stage.span.clone()].starts_with(keyword));
            is_known && scripts.iter().all(|script| are_plain(line, script))
        }
    };
    // The spans of a substitution in a here-document are not those of the line.
    let is_plain_document = |redirect: &Redirect| match redirect {
        Redirect::Document(body) => body.get().is_some_and(|body| body.substitutions.is_empty()),
        _ => true,
    };
    has_plain_body && stage.redirects.iter().all(is_plain_document) && stage.words().all(|it| is_plain_word(line, it))
}

fn is_plain_command(line: &str, simple: &Simple) -> bool {
    let assigns_plainly = |word: &Word| word.text.split_once('=').is_some_and(|(name, _)| is_plain_variable(name));
    let argv: Vec<&str> = simple.words.iter().map(|word| word.text.as_str()).collect();
    let is_plain_program = match argv[..] {
        [] => !simple.assignments.is_empty(),
        ["set", "-o", "pipefail"] | ["[", ..] | ["command", "-v", ..] => true,
        ["command", ..] => false,
        [program, ..] => {
            let is_name = |letter: char| letter.is_alphanumeric() || "_.:+-".contains(letter);
            let is_path = program.contains('/') && !line[simple.words[0].span.clone()].starts_with('{');
            (is_path || program.chars().all(is_name))
                && !program.contains('[')
                && !NOT_PLAIN.split_whitespace().any(|name| name == program)
        }
    };
    // Zsh ends a group at this word wherever it stands.
    is_plain_program && !argv.contains(&"}") && simple.assignments.iter().all(assigns_plainly)
}

fn is_plain_word(line: &str, word: &Word) -> bool {
    !word.is_ambiguous
        && word.processes.is_empty()
        && word.parameters.iter().all(|parameter| is_plain_parameter(parameter))
        && word.substitutions.iter().all(|script| are_plain(line, script))
}

/// `$NAME`, `${NAME}`, `${NAME[0]}`, `${NAME:-word}`, `$?`, or a `$` that stands for itself.
fn is_plain_parameter(parameter: &str) -> bool {
    let Some(inside) = parameter.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) else {
        return is_plain_variable(&parameter[1..]) || "?|)/\\\"',. \n".contains(&parameter[1..]);
    };
    let (name, default) = inside.split_once('-').map_or((inside, ""), |(name, it)| (name.trim_end_matches(':'), it));
    let name = name.strip_suffix(']').and_then(|name| name.split_once('[')).map_or(name, |(array, index)| {
        if index.chars().all(|letter| letter.is_ascii_digit() || "@*".contains(letter)) { array } else { name }
    });
    is_plain_variable(name)
        && (default == "$?" || default.chars().all(|letter| letter.is_alphanumeric() || "_./:-".contains(letter)))
}

fn is_plain_variable(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !OWN_VARIABLES.iter().any(|start| name.starts_with(start))
}

/// Whether a command's words need no expansion, which could fail or turn into options.
pub(super) fn is_literal(line: &str, simple: &Simple) -> bool {
    let is_literal = |word: &Word| {
        let source = &line[word.span.clone()];
        let is_quoted = ['\'', '"'].iter().any(|&quote| {
            source.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).is_some_and(|it| !it.contains(quote))
        });
        let is_bare = |letter: char| letter.is_alphanumeric() || "_./:=,+-".contains(letter);
        !word.expands && (is_quoted || (source.chars().all(is_bare) && !source.starts_with('=')))
    };
    simple.assignments.is_empty() && !simple.source.contains('\n') && simple.words.iter().all(is_literal)
}

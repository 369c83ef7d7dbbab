//! Follows each program's output through pipes, redirections, substitutions and wrappers.

use super::shell::{self, Body, Effort, Joint, Parsed, Redirect, Script, Stage, Unparsed};
use super::wrapper::Inner;
use super::{Command, Invocation};
use crate::rule::{Catalog, Section, Wrapper};

/// The shell's own commands that only prepare for what follows, so that their status is of no interest.
const PREPARATIONS: [&str; 13] =
    [".", "cd", "echo", "exit", "export", "popd", "printf", "pushd", "set", "source", "ulimit", "umask", "unset"];
/// The shell's own commands that print their arguments.
const PRINTERS: [&str; 3] = ["echo", "print", "printf"];

/// Trying every pattern on one program, or on one argument, costs about as much as reading this many bytes.
const WORK_PER_PROGRAM: usize = 448;
const WORK_PER_WORD: usize = 64;

/// Where a stream ends up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sink {
    Text,
    /// In a variable or among another command's arguments, from where it may be printed.
    Captured,
    Elsewhere,
}

/// Where a program's standard input comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Inherited,
    Pipe,
    File,
    /// A here-document or here-string.
    Text(std::sync::Arc<str>),
}

/// One program that the line may run, with the path of its output.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub argv: Vec<String>,
    pub input: Input,
    /// Whether it only runs another command, which has a `Run` of its own.
    pub wraps: bool,
    stdout: Sink,
    stderr: Sink,
    /// Whether it stands only in a less likely reading of a wrapper's options.
    pub(super) is_guess: bool,
}

#[derive(Clone)]
struct Streams {
    input: Input,
    stdout: Sink,
    stderr: Sink,
    /// Whether the arguments hold text that is not written in the line.
    expands: bool,
    is_guess: bool,
}

pub(crate) struct Flow<'c> {
    wrappers: Vec<&'c Wrapper>,
    effort: &'c Effort,
    pub runs: Vec<Run>,
    /// Whether a shell line was found among a wrapper's arguments.
    pub has_inline_script: bool,
    masks_status: bool,
    prints_captures: bool,
    captures_file: bool,
}

impl<'c> Flow<'c> {
    pub fn new(catalog: &'c Catalog, effort: &'c Effort) -> Self {
        let mut wrappers: Vec<_> = catalog.with_section(Section::Wrapper).flat_map(|(_, file)| &file.wrapper).collect();
        // A later layer has the first say.
        wrappers.reverse();
        let runs = Vec::new();
        Self {
            wrappers,
            effort,
            runs,
            has_inline_script: false,
            masks_status: false,
            prints_captures: false,
            captures_file: false,
        }
    }

    pub fn line(&mut self, script: &Script) -> Parsed<()> {
        self.script(script, &Streams::OUTERMOST).map(drop)
    }

    /// Follows one simple command alone.
    pub fn command(&mut self, stage: &Stage) -> Parsed<()> {
        self.stage(stage, &Streams::OUTERMOST).map(drop)
    }

    pub fn finish(self) -> Command {
        let shows = |sink| sink == Sink::Text || (sink == Sink::Captured && self.prints_captures);
        let is_heard = |run: &&Run| shows(run.stdout) || (run.stdout == Sink::Elsewhere && shows(run.stderr));
        let invocations = self.runs.iter().filter(|run| !run.is_guess).filter(is_heard);
        Command {
            invocations: invocations.map(|run| Invocation { argv: run.argv.clone() }).collect(),
            masks_status: self.masks_status,
            unparsed: None,
            prints_file: self.captures_file && self.prints_captures,
            shown: self.runs.iter().filter(|run| !run.wraps && shows(run.stdout)).cloned().collect(),
            runs: self.runs,
        }
    }

    /// Like the functions below, it returns where text on the standard input may end up.
    fn script(&mut self, script: &Script, streams: &Streams) -> Parsed<Sink> {
        let mut input_goes = Sink::Elsewhere;
        let mut only_prepares = true;
        for (index, item) in script.iter().enumerate() {
            // What a stage prints goes wherever the next one sends its input, so the last comes first.
            let (mut stdout, mut later_stages) = (streams.stdout, Vec::new());
            let first_run = self.runs.len();
            for (position, stage) in item.stages.iter().enumerate().rev() {
                let input = if position == 0 { streams.input.clone() } else { Input::Pipe };
                stdout = self.stage(stage, &Streams { input, stdout, ..streams.clone() })?;
                later_stages.push(self.runs.split_off(first_run));
            }
            self.runs.extend(later_stages.into_iter().rev().flatten());
            input_goes = input_goes.nearer(stdout);

            only_prepares &= item.stages.iter().all(prepares);
            let is_overruled = match item.joint {
                Joint::And => false,
                Joint::Then => index + 1 < script.len(),
                Joint::Or | Joint::Background => true,
            };
            let feeds = item.stages.iter().rev().skip(1).any(|stage| !prepares(stage));
            self.masks_status |=
                streams.stdout != Sink::Captured && (item.negated || feeds || (is_overruled && !only_prepares));
            only_prepares |= item.joint != Joint::And;
        }
        Ok(input_goes)
    }

    fn stage(&mut self, stage: &Stage, outer: &Streams) -> Parsed<Sink> {
        let mut streams = outer.redirected(&stage.redirects);
        streams.expands |= stage.words().any(|word| word.expands);
        self.captures_file |= streams.input == Input::File;
        let mut input_goes = streams.stdout;
        match &stage.body {
            Body::Simple(simple) => {
                if simple.words.iter().any(|word| is_own_stream(&word.text)) {
                    streams.stdout = Sink::Text;
                }
                // In zsh, `<file` alone prints the file.
                self.prints_captures |=
                    simple.words.is_empty() && streams.input == Input::File && streams.stdout == Sink::Text;
                input_goes = self.run(simple.words.iter().map(|word| word.text.clone()).collect(), &streams)?;
            }
            Body::Compound { kind, scripts, .. } => {
                self.masks_status |= *kind != shell::Compound::Group && !scripts.is_empty();
                for script in scripts {
                    let inner = Streams { expands: outer.expands, ..streams.clone() };
                    input_goes = input_goes.nearer(self.effort.nested(|| self.script(script, &inner))?);
                }
            }
        }
        for word in stage.words() {
            let (input, process_goes) = if word.text.starts_with(">(") {
                (Input::Pipe, outer.stdout)
            } else {
                (outer.input.clone(), input_goes)
            };
            let processes = word.processes.iter().map(|script| (script, process_goes));
            for (script, stdout) in word.substitutions.iter().map(|script| (script, Sink::Captured)).chain(processes) {
                let input = input.clone();
                self.effort.nested(|| self.script(script, &Streams { input, stdout, ..outer.clone() }))?;
            }
        }
        Ok(input_goes)
    }

    fn run(&mut self, mut argv: Vec<String>, streams: &Streams) -> Parsed<Sink> {
        let Some(program) = argv.first_mut() else { return Ok(streams.stdout) };
        *program = bare_name(program).into();
        let document = if let Input::Text(text) = &streams.input { text.len() } else { 0 };
        self.effort
            .spend(WORK_PER_PROGRAM + document + argv.iter().map(|word| word.len() + WORK_PER_WORD).sum::<usize>())?;
        self.prints_captures |= PRINTERS.contains(&argv[0].as_str()) && streams.expands && streams.stdout == Sink::Text;

        let wrapper = self.wrappers.iter().find_map(|wrapper| Some((*wrapper, wrapper.start(&argv)?)));
        let (likely, possible) = wrapper.map(|(wrapper, start)| wrapper.inner(&argv, start)).unwrap_or_default();
        let Streams { input, stdout, stderr, is_guess, .. } = streams.clone();
        let wraps = likely.iter().any(|inner| !matches!(inner, Inner::Input));
        self.runs.push(Run { argv, input, wraps, stdout, stderr, is_guess });

        let mut inner_streams = streams.clone();
        let takes_arguments = wraps && wrapper.is_some_and(|(wrapper, _)| wrapper.input_as_arguments);
        if takes_arguments {
            (inner_streams.input, inner_streams.expands) = (Input::Inherited, true);
        }
        let mut input_goes = streams.stdout;
        for inner in likely {
            input_goes = self.effort.nested(|| self.inner(inner, &inner_streams))?;
        }
        inner_streams.is_guess = true;
        for inner in possible.into_iter().filter(|inner| !matches!(inner, Inner::Input)) {
            match self.effort.nested(|| self.inner(inner, &inner_streams)) {
                Ok(_) | Err(Unparsed::Syntax | Unparsed::HiddenScript) => {}
                Err(limit) => return Err(limit),
            }
        }
        Ok(if takes_arguments { Sink::Captured } else { input_goes })
    }

    fn inner(&mut self, inner: Inner, streams: &Streams) -> Parsed<Sink> {
        let (line, input) = match (inner, &streams.input) {
            (Inner::Command(argv), _) => return self.run(argv, streams),
            (Inner::Line(line), input) => (line, input.clone()),
            (Inner::Input, Input::Text(script)) => (script.to_string(), Input::Inherited),
            (Inner::Input, Input::Pipe) if streams.stdout == Sink::Text => return Err(Unparsed::HiddenScript),
            (Inner::Input, _) => return Ok(streams.stdout),
        };
        self.has_inline_script |= !streams.is_guess;
        self.script(&shell::parse(&line, self.effort)?, &Streams { input, ..streams.clone() })
    }
}

impl Run {
    /// Whether it only prepares for what follows, or prints its arguments.
    pub fn is_idle(&self) -> bool {
        PREPARATIONS.iter().chain(&["true", "false", ":"]).any(|name| *name == self.argv[0])
    }
}

impl Sink {
    /// Whichever is nearer to the reader.
    fn nearer(self, other: Self) -> Self {
        [Self::Text, Self::Captured].into_iter().find(|sink| [self, other].contains(sink)).unwrap_or(Self::Elsewhere)
    }
}

impl Streams {
    const OUTERMOST: Self =
        Self { input: Input::Inherited, stdout: Sink::Text, stderr: Sink::Text, expands: false, is_guess: false };

    fn redirected(&self, redirects: &[Redirect]) -> Self {
        let mut streams = self.clone();
        for redirect in redirects {
            match redirect {
                Redirect::Input(source) if source.text == "/dev/null" => streams.input = Input::Inherited,
                Redirect::Input(source) if source.processes.is_empty() => streams.input = Input::File,
                Redirect::Input(_) => streams.input = Input::Pipe,
                Redirect::Document(body) => {
                    streams.input = Input::Text(body.get().map_or("", |body| &body.text).into())
                }
                Redirect::Output { stdout, stderr, target } => {
                    let is_variable = target.text.starts_with('$') && !target.text.contains(['/', '.']);
                    let returns = is_variable || is_own_stream(&target.text) || !target.processes.is_empty();
                    let sink = if returns { Sink::Text } else { Sink::Elsewhere };
                    streams.stdout = if *stdout { sink } else { streams.stdout };
                    streams.stderr = if *stderr { sink } else { streams.stderr };
                }
                Redirect::Duplicate { descriptor, target } => match (descriptor, target.text.as_str()) {
                    (2, "1") => streams.stderr = streams.stdout,
                    (1, "2") => streams.stdout = streams.stderr,
                    (1, "-") => streams.stdout = Sink::Elsewhere,
                    (1, "1") | (0 | 2.., _) => {}
                    (1, _) => streams.stdout = Sink::Text,
                },
            }
        }
        streams
    }
}

fn is_own_stream(path: &str) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/tty"].contains(&path)
        || (path.starts_with('/') && path.contains("/fd/") && !path.ends_with("/0"))
}

pub(crate) fn prepares(stage: &Stage) -> bool {
    let Body::Simple(simple) = &stage.body else { return false };
    simple.words.first().is_none_or(|program| PREPARATIONS.contains(&program.text.as_str()))
}

fn bare_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    [".exe", ".cmd", ".bat"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

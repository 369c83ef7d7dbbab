//! Lists, pipelines, compound commands and redirections.

use std::sync::{Arc, OnceLock};

use super::word::{assigned_value, ends_word};
use super::{Body, Compound, Item, Joint, Parsed, Parser, Redirect, Script, Simple, Stage, Unparsed, Word};

const OPENERS: [&str; 11] = ["!", "[[", "{", "case", "for", "function", "if", "select", "time", "until", "while"];
const CLOSERS: [&str; 10] = ["]]", "}", "do", "done", "elif", "else", "esac", "fi", "in", "then"];

pub fn is_reserved(word: &str) -> bool {
    OPENERS.contains(&word) || CLOSERS.contains(&word)
}

pub(super) struct PendingDocument {
    delimiter: String,
    strips_tabs: bool,
    is_literal: bool,
    body: Arc<OnceLock<Word>>,
}

impl Parser<'_> {
    /// Commands up to the end of the text, or up to something that closes a list.
    pub(super) fn list(&mut self) -> Parsed<Script> {
        let mut script = Script::new();
        let mut needs_more = false;
        loop {
            self.skip_lines()?;
            let closes = matches!(self.peek(), None | Some(')'))
                || self.at_case_end()
                || CLOSERS.iter().any(|closer| self.at_keyword(closer));
            if closes {
                return if needs_more { Err(Unparsed::Syntax) } else { Ok(script) };
            }
            let mut item = self.pipeline()?;
            let joint = self.joint();
            item.joint = joint.unwrap_or(Joint::Then);
            script.push(item);
            match joint {
                Some(joint) => needs_more = matches!(joint, Joint::And | Joint::Or),
                None => return Ok(script),
            }
        }
    }

    fn joint(&mut self) -> Option<Joint> {
        if self.eat("&&") {
            Some(Joint::And)
        } else if self.eat("||") {
            Some(Joint::Or)
        } else if self.eat("&") {
            Some(Joint::Background)
        } else {
            (self.peek() == Some('\n') || (!self.at_case_end() && self.eat(";"))).then_some(Joint::Then)
        }
    }

    fn at_case_end(&self) -> bool {
        self.rest().starts_with(";;") || self.rest().starts_with(";&")
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        self.rest().strip_prefix(keyword).is_some_and(|after| after.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword) && self.eat(keyword);
        if found {
            self.skip_blanks();
        }
        found
    }

    /// Skips blanks and line ends, and reads the here-documents that start there.
    pub(super) fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.pending) {
                self.document(&document)?;
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn document(&mut self, document: &PendingDocument) -> Parsed<()> {
        let (start, mut text, mut is_closed) = (self.at, String::new(), false);
        for line in self.rest().split_inclusive('\n') {
            self.at += line.len();
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            is_closed = line.strip_suffix('\n').unwrap_or(line) == document.delimiter;
            if is_closed {
                break;
            }
            text += line;
        }
        // A continued line may hide the delimiter or spell it, and shells differ in which.
        let is_continued = !document.is_literal && text.contains("\\\n");
        let has_plain_delimiter = document.delimiter.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let mut body = if document.is_literal { Word { text, ..Word::default() } } else { self.expanded_text(&text)? };
        body.is_ambiguous |= !is_closed || is_continued || !has_plain_delimiter;
        document.body.get_or_init(|| Word { span: start..self.at, ..body });
        Ok(())
    }

    fn pipeline(&mut self) -> Parsed<Item> {
        let span = self.at..self.at;
        let mut item = Item { start: self.at, span, negated: false, stages: Vec::new(), joint: Joint::Then };
        loop {
            if self.keyword("!") {
                (item.negated, item.start) = (true, self.at);
            } else if !self.time_keyword() {
                break;
            }
        }
        loop {
            let stage = self.stage()?;
            item.span.end = stage.span.end;
            item.stages.push(stage);
            if self.rest().starts_with("||") || !(self.eat("|&") || self.eat("|")) {
                return Ok(item);
            }
            self.skip_lines()?;
        }
    }

    /// With any option but `-p`, the writer meant the program of that name.
    fn time_keyword(&mut self) -> bool {
        let start = self.at;
        if self.keyword("time") {
            self.keyword("-p");
            if self.peek().is_none_or(|next| "-;\n".contains(next)) {
                self.at = start;
            }
        }
        self.at > start
    }

    fn stage(&mut self) -> Parsed<Stage> {
        let opens = self.peek() == Some('(') || OPENERS.iter().any(|word| *word != "time" && self.at_keyword(word));
        if !opens {
            return self.simple();
        }
        let start = self.at;
        let body = self.effort.nested(|| self.compound())?;
        let mut redirects = Vec::new();
        loop {
            let span = start..self.at;
            self.skip_blanks();
            match self.redirect()? {
                Some(redirect) => redirects.push(redirect),
                None => return Ok(Stage { span, body, redirects }),
            }
        }
    }

    fn simple(&mut self) -> Parsed<Stage> {
        if CLOSERS.iter().any(|closer| self.at_keyword(closer)) {
            return Err(Unparsed::Syntax);
        }
        let (start, mut simple, mut redirects) = (self.at, Simple::default(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if self.at_word() {
                let word = self.word()?;
                let assigns = simple.words.is_empty() && assigned_value(&self.source[word.span.clone()]).is_some();
                if assigns { &mut simple.assignments } else { &mut simple.words }.push(word);
            } else {
                break;
            }
            simple.end = self.at;
            self.skip_blanks();
        }
        if self.peek() == Some('(') && simple.words.len() == 1 && simple.words[0].span == (start..simple.end) {
            if !self.empty_brackets() {
                return Err(Unparsed::Syntax);
            }
            let scripts = vec![self.effort.nested(|| self.function_body())?];
            let body = Body::Compound { kind: Compound::Function, words: vec![], scripts };
            return Ok(Stage { span: start..self.at, body, redirects });
        }
        if self.at == start {
            return Err(Unparsed::Syntax);
        }
        simple.source = self.source[start..simple.end].into();
        Ok(Stage { span: start..simple.end, body: Body::Simple(simple), redirects })
    }

    fn empty_brackets(&mut self) -> bool {
        let start = self.at;
        let opened = self.eat("(");
        self.skip_blanks();
        if !(opened && self.eat(")")) {
            self.at = start;
        }
        self.at > start
    }

    fn function_body(&mut self) -> Parsed<Script> {
        self.skip_lines()?;
        let start = self.at;
        let stage = self.stage()?;
        match stage.body {
            Body::Simple(_) => Err(Unparsed::Syntax),
            Body::Compound { .. } => {
                let span = stage.span.clone();
                Ok(vec![Item { start, span, negated: false, stages: vec![stage], joint: Joint::Then }])
            }
        }
    }

    fn compound(&mut self) -> Parsed<Body> {
        let (mut kind, mut words, mut scripts) = (Compound::Control, Vec::new(), Vec::new());
        if let Some(sum) = self.arithmetic()? {
            words.push(sum);
        } else if self.eat("(") {
            kind = Compound::Group;
            scripts.push(self.commands()?);
            self.expect(")")?;
        } else if self.keyword("{") {
            kind = Compound::Group;
            scripts.push(self.commands_until("}")?);
        } else if self.keyword("[[") {
            words = self.test()?;
        } else if self.keyword("if") {
            scripts = self.branches()?;
        } else if self.keyword("while") || self.keyword("until") {
            scripts = vec![self.commands_until("do")?, self.commands_until("done")?];
        } else if self.keyword("for") || self.keyword("select") {
            words = self.loop_words()?;
            let closer = [("do", "done"), ("{", "}")].into_iter().find(|(opener, _)| self.keyword(opener));
            scripts.push(self.commands_until(closer.ok_or(Unparsed::Syntax)?.1)?);
        } else if self.keyword("case") {
            (words, scripts) = self.case()?;
        } else if self.keyword("function") {
            kind = Compound::Function;
            self.word()?;
            self.skip_blanks();
            self.empty_brackets();
            scripts.push(self.function_body()?);
        } else {
            return Err(Unparsed::Syntax);
        }
        Ok(Body::Compound { kind, words, scripts })
    }

    fn commands(&mut self) -> Parsed<Script> {
        Some(self.list()?).filter(|script| !script.is_empty()).ok_or(Unparsed::Syntax)
    }

    fn commands_until(&mut self, closer: &str) -> Parsed<Script> {
        let script = self.commands()?;
        if self.keyword(closer) { Ok(script) } else { Err(Unparsed::Syntax) }
    }

    fn test(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        while !self.keyword("]]") {
            if self.at_word() {
                words.push(self.word()?);
            } else {
                self.next_char().filter(|&operator| operator != ';').ok_or(Unparsed::Syntax)?;
            }
        }
        Ok(words)
    }

    fn branches(&mut self) -> Parsed<Vec<Script>> {
        let mut scripts = vec![self.commands_until("then")?, self.commands()?];
        while self.keyword("elif") {
            scripts.extend([self.commands_until("then")?, self.commands()?]);
        }
        if self.keyword("else") {
            scripts.push(self.commands()?);
        }
        if self.keyword("fi") { Ok(scripts) } else { Err(Unparsed::Syntax) }
    }

    /// From after `for` to before `do`.
    fn loop_words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::from_iter(self.arithmetic()?);
        if words.is_empty() {
            self.word()?;
            self.skip_lines()?;
            if self.keyword("in") {
                while self.at_word() {
                    words.push(self.word()?);
                    self.skip_blanks();
                }
            }
        }
        self.skip_blanks();
        self.eat(";");
        self.skip_lines().map(|()| words)
    }

    fn case(&mut self) -> Parsed<(Vec<Word>, Vec<Script>)> {
        let (mut words, mut scripts) = (vec![self.word()?], Vec::new());
        self.skip_lines()?;
        if !self.keyword("in") {
            return Err(Unparsed::Syntax);
        }
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok((words, scripts));
            }
            self.eat("(");
            loop {
                self.skip_blanks();
                words.push(self.word()?);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            scripts.push(self.list()?);
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&") || self.at_keyword("esac")) {
                return Err(Unparsed::Syntax);
            }
        }
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        const OPERATORS: [&str; 12] = ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];
        let start = self.at;
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let descriptor: Option<u32> = self.rest()[..digits].parse().ok();
        self.at += digits;
        let operator = OPERATORS.into_iter().find(|operator| self.rest().starts_with(operator));
        let Some(operator) =
            operator.filter(|operator| !self.at_process() && (digits == 0 || !operator.starts_with('&')))
        else {
            self.at = start;
            return Ok(None);
        };
        self.at += operator.len();
        self.skip_blanks();
        let target = self.word()?;
        let names_file = !target.expands && !target.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        Ok(Some(match operator {
            "<" | "<>" | "<&" => Redirect::Input(target),
            "<<<" => Redirect::Document(Arc::new(target.into())),
            "<<" | "<<-" => {
                let body = Arc::new(OnceLock::new());
                let is_literal = self.source[target.span].contains(['\'', '"', '\\']);
                let strips_tabs = operator == "<<-";
                self.pending.push(PendingDocument {
                    delimiter: target.text,
                    strips_tabs,
                    is_literal,
                    body: body.clone(),
                });
                Redirect::Document(body)
            }
            ">&" if !names_file => Redirect::Duplicate { descriptor: descriptor.unwrap_or(1), target },
            "&>" | "&>>" | ">&" => Redirect::Output { stdout: true, stderr: true, target },
            _ => Redirect::Output { stdout: descriptor.unwrap_or(1) == 1, stderr: descriptor == Some(2), target },
        }))
    }
}

//! Words: quotes, escapes and expansions.

use super::{Parsed, Parser, Script, Unparsed, Word, parse};

pub(super) fn ends_word(next: char) -> bool {
    matches!(next, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// What follows the `=`, if `word` is `NAME=…`, `NAME+=…` or `NAME[…]=…`.
pub(super) fn assigned_value(word: &str) -> Option<&str> {
    let (name, mut rest) = word.split_at(name_length(word));
    if rest.starts_with('[') {
        rest = rest.split_once(']')?.1;
    }
    let value = rest.strip_prefix('+').unwrap_or(rest).strip_prefix('=')?;
    name.starts_with(|first: char| !first.is_ascii_digit()).then_some(value)
}

impl<'s> Parser<'s> {
    pub(super) fn at_word(&self) -> bool {
        self.peek().is_some_and(|next| !ends_word(next)) || self.at_process()
    }

    pub(super) fn at_process(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        if !self.at_word() {
            return Err(Unparsed::Syntax);
        }
        let (start, mut word) = (self.at, Word::default());
        while self.at_word() {
            if self.at_process() {
                let from = self.at;
                self.at += 2;
                word.processes.push(self.substitution()?);
                self.copy_source(from, &mut word)?;
            } else {
                self.part(&mut word)?;
            }
        }
        if assigned_value(&self.source[start..self.at]) == Some("") && self.eat("(") {
            self.effort.nested(|| self.array(&mut word))?;
        }
        word.span = start..self.at;
        Ok(word)
    }

    /// Reads text in which only expansions and backslashes are special, as in a here-document.
    pub(super) fn expanded_text(&self, text: &str) -> Parsed<Word> {
        let (mut parser, mut word) = (Parser::new(text, self.effort)?, Word::default());
        while parser.peek().is_some() {
            parser.quoted_part(&mut word, "$`\\")?;
        }
        Ok(word)
    }

    /// Reads `((…))`. `None` means that the brackets open two subshells instead.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Word>> {
        let Some(inside) = self.rest().strip_prefix("((") else { return Ok(None) };
        let mut open = 1;
        let close = inside.bytes().position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        self.effort.spend(close.unwrap_or(0))?;
        let Some(close) = close else {
            // Bash reports these as a syntax error too, but the depth is the more useful thing to say.
            return Err(if open as usize > super::MAX_COMMAND_DEPTH { Unparsed::TooDeep } else { Unparsed::Syntax });
        };
        if !inside[close..].starts_with("))") {
            return Ok(None);
        }
        self.at += close + 4;
        self.effort.nested(|| self.expanded_text(&inside[..close])).map(Some)
    }

    fn array(&mut self, word: &mut Word) -> Parsed<()> {
        let from = self.at - 1;
        word.is_ambiguous = true;
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return self.copy_source(from, word);
            }
            let element = self.word()?;
            word.expands |= element.expands;
            word.substitutions.extend(element.substitutions);
            word.processes.extend(element.processes);
        }
    }

    /// One character, quoted string or expansion outside double quotes.
    fn part(&mut self, word: &mut Word) -> Parsed<()> {
        if self.eat("'") {
            let (text, _) = self.rest().split_once('\'').ok_or(Unparsed::Syntax)?;
            word.text += text;
            self.at += text.len() + 1;
        } else if self.eat("$'") {
            // Dash has no such string, so there a backslash does not escape its quote.
            word.is_ambiguous |= self.rest().split('\'').next().is_some_and(|text| text.ends_with('\\'));
            self.escaped_string(word)?;
        } else if self.eat("\"") || self.eat("$\"") {
            while !self.eat("\"") {
                self.quoted_part(word, "$`\\\"")?;
            }
        } else if self.eat("\\\n") {
        } else if self.eat("\\") {
            word.text.push(self.next_char().unwrap_or('\\'));
        } else {
            self.quoted_part(word, "")?;
        }
        Ok(())
    }

    /// One character or expansion, where a backslash escapes only the characters of `escapable`.
    fn quoted_part(&mut self, word: &mut Word, escapable: &str) -> Parsed<()> {
        let from = self.at;
        match self.next_char().ok_or(Unparsed::Syntax)? {
            '\\' if self.eat("\n") => return Ok(()),
            '\\' if self.peek().is_some_and(|next| escapable.contains(next)) => {
                word.text.extend(self.next_char());
                return Ok(());
            }
            '$' => self.dollar(word)?,
            '`' => {
                word.substitutions.push(self.backquotes(escapable.contains('"'))?);
                (word.expands, word.is_ambiguous) = (true, true);
            }
            plain => {
                word.text.push(plain);
                return Ok(());
            }
        }
        self.copy_source(from, word)
    }

    fn copy_source(&self, from: usize, word: &mut Word) -> Parsed<()> {
        word.text += &self.source[from..self.at];
        self.effort.spend(self.at - from)
    }

    fn dollar(&mut self, word: &mut Word) -> Parsed<()> {
        let from = self.at - 1;
        if let Some(sum) = self.arithmetic()? {
            word.substitutions.extend(sum.substitutions);
            word.is_ambiguous = true;
        } else if self.eat("(") {
            word.substitutions.push(self.substitution()?);
            word.expands = true;
        } else if self.eat("{") {
            word.expands |= !self.rest().starts_with("PIPESTATUS[");
            let mut inner = Word::default();
            while !self.eat("}") {
                self.effort.nested(|| self.part(&mut inner))?;
            }
            word.substitutions.extend(inner.substitutions);
            word.parameters.push(self.source[from..self.at].into());
        } else if !self.eat("$") {
            word.expands |= self.rest().starts_with(|next: char| next.is_ascii_alphanumeric() || "_@*".contains(next));
            let length = name_length(self.rest()).max(self.peek().map_or(0, char::len_utf8));
            word.parameters.push(self.source[from..self.at + length].into());
        }
        Ok(())
    }

    /// The commands after `$(` or `<(`, and the closing bracket.
    fn substitution(&mut self) -> Parsed<Script> {
        // The outer line's here-documents do not start at a line end in here.
        let outer = std::mem::take(&mut self.pending);
        let script = self.effort.nested(|| self.list())?;
        let unread = std::mem::replace(&mut self.pending, outer);
        self.pending.extend(unread);
        self.expect(")").map(|()| script)
    }

    fn backquotes(&mut self, in_double_quotes: bool) -> Parsed<Script> {
        let mut line = String::new();
        loop {
            match self.next_char().ok_or(Unparsed::Syntax)? {
                '`' => return self.effort.nested(|| parse(&line, self.effort)),
                '\\' => match self.next_char().ok_or(Unparsed::Syntax)? {
                    escaped @ ('$' | '`' | '\\') => line.push(escaped),
                    '"' if in_double_quotes => line.push('"'),
                    other => line.extend(['\\', other]),
                },
                plain => line.push(plain),
            }
        }
    }

    /// The rest of `$'…'`.
    fn escaped_string(&mut self, word: &mut Word) -> Parsed<()> {
        loop {
            match self.next_char().ok_or(Unparsed::Syntax)? {
                '\'' => return Ok(()),
                '\\' => {
                    let decoded = self.escape();
                    word.text.push(decoded.unwrap_or('\\'));
                }
                plain => word.text.push(plain),
            }
        }
    }

    /// Decodes what follows a backslash. An unknown escape is left unread.
    fn escape(&mut self) -> Option<char> {
        let (skip, radix, most) = match self.peek()? {
            '0'..='7' => (0, 8, 3),
            'x' => (1, 16, 2),
            'u' => (1, 16, 4),
            'U' => (1, 16, 8),
            letter => {
                let decoded = b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"["abeEfnrtv\\'\"?".find(letter)?];
                self.at += 1;
                return Some(decoded.into());
            }
        };
        let digits = &self.rest()[skip..];
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let decoded = char::from_u32(u32::from_str_radix(&digits[..length], radix).ok()?)?;
        self.at += skip + length;
        Some(decoded)
    }
}

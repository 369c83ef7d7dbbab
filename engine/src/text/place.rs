//! Places in files, as tools write them: `src/a.c:12`, `src/a.c:12:3` and `a.ts(4,29)`.

use std::ops::Range;

/// A file and a position in it. Every range is of bytes in the text that was read.
///
/// ```
/// use squelch_engine::text::Place;
///
/// let text = "    at total (src/cart.js:14:9)";
/// let place = Place::all(text.as_bytes()).next().unwrap();
/// assert_eq!(&text[place.path.clone()], "src/cart.js");
/// assert_eq!(&text[place.span], "src/cart.js:14:9");
/// assert_eq!((place.line.value, place.column.map(|column| column.value)), (14, Some(9)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: Range<usize>,
    pub line: Number,
    pub column: Option<Number>,
    pub notation: Notation,
    /// From the start of the path to the last number, or to the bracket that closes it.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    /// `u64::MAX` if it is larger than that.
    pub value: u64,
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `a.c:12:3`
    Colons,
    /// `a.ts(12,3)`
    Brackets,
}

impl Place {
    /// The places among the words of a line, at most one in each. A path counts only if it has an extension and is no
    /// URL, since times, ratios and ports look the same otherwise.
    pub fn all(text: &[u8]) -> impl Iterator<Item = Self> {
        let mut word_end = 0;
        memchr::memchr2_iter(b':', b'(', text).filter_map(move |at| {
            if at < word_end || !text.get(at + 1)?.is_ascii_digit() {
                return None;
            }
            word_end = at + text[at..].iter().take_while(|&&byte| byte != b' ').count();
            let start = text[..at].iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1);
            let before = &text[start..at];
            let is_file = has_extension(before) && !before.windows(3).any(|part| part == b"://");
            is_file.then(|| Self::after(text, start + path_start(&before[..memchr::memrchr(b'.', before)?])..at))?
        })
    }

    /// For a caller that knows where the path is, whatever it looks like. `None` unless a position follows it.
    pub fn after(text: &[u8], path: Range<usize>) -> Option<Self> {
        let (notation, separator) = match text.get(path.end)? {
            b':' => (Notation::Colons, b':'),
            b'(' => (Notation::Brackets, b','),
            _ => return None,
        };
        let line = Number::at(text, path.end + 1)?;
        let column = text.get(line.span.end).filter(|&&next| next == separator);
        let column = column.and_then(|_| Number::at(text, line.span.end + 1));
        let end = column.as_ref().unwrap_or(&line).span.end;
        let is_closed = notation == Notation::Brackets && text.get(end) == Some(&b')');
        Some(Self { span: path.start..end + usize::from(is_closed), path, line, column, notation })
    }
}

impl Number {
    /// The digits that start at `start`.
    pub fn at(text: &[u8], start: usize) -> Option<Self> {
        let digits = text.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit());
        let (value, end) = digits.fold((0_u64, start), |(value, end), digit| {
            (value.saturating_mul(10).saturating_add(u64::from(digit - b'0')), end + 1)
        });
        (end > start).then_some(Self { value, span: start..end })
    }
}

/// Whether a letter follows the last dot.
pub(crate) fn has_extension(path: &[u8]) -> bool {
    path.iter().rposition(|&byte| byte == b'.').and_then(|dot| path.get(dot + 1)).is_some_and(u8::is_ascii_alphabetic)
}

/// After a tab, a quote or a bracket that is still open. One that is closed, as in `app/[id]/a.ts`, is part of the path.
fn path_start(word: &[u8]) -> usize {
    let mut closed = 0;
    let last = word.iter().rposition(|byte| {
        match byte {
            b'\t' | b'"' | b'\'' | b'`' => return true,
            b'(' | b'[' | b'<' if closed == 0 => return true,
            b'(' | b'[' | b'<' => closed -= 1,
            b')' | b']' | b'>' => closed += 1,
            _ => {}
        }
        false
    });
    let start = last.map_or(0, |at| at + 1);
    // Some programs spell a colour code out, as in `^[[0m`.
    let code = word[start..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
    if word[..start].ends_with(b"^[[") && word.get(start + code) == Some(&b'm') { start + code + 1 } else { start }
}

#[cfg(test)]
mod tests {
    use super::Place;

    fn places(text: &str) -> Vec<(&str, &str, u64, Option<u64>)> {
        let parts = |it: Place| (&text[it.span], &text[it.path], it.line.value, it.column.map(|column| column.value));
        Place::all(text.as_bytes()).map(parts).collect()
    }

    #[test]
    fn gives_the_parts_of_each_place() {
        for (text, place) in [
            ("src/a.c:12:3: error", ("src/a.c:12:3", "src/a.c", 12, Some(3))),
            ("a.ts(4,29): error", ("a.ts(4,29)", "a.ts", 4, Some(29))),
            (r"C:\src\a.cs(4): error", (r"C:\src\a.cs(4)", r"C:\src\a.cs", 4, None)),
            ("\t/src/a.go:7 +0x1d", ("/src/a.go:7", "/src/a.go", 7, None)),
            ("^[[94m--> ^[[0;1m./a.yml:3:9", ("./a.yml:3:9", "./a.yml", 3, Some(9))),
            ("at a.B.run(B.java:31)", ("B.java:31", "B.java", 31, None)),
            ("in 'app/[id]/(é)/a.ts:2'", ("app/[id]/(é)/a.ts:2", "app/[id]/(é)/a.ts", 2, None)),
            ("a.c:99999999999999999999:", ("a.c:99999999999999999999", "a.c", u64::MAX, None)),
        ] {
            assert_eq!(places(text), [place], "{text}");
        }
        assert_eq!(places("a.c:1 is included from b.c:2"), [("a.c:1", "a.c", 1, None), ("b.c:2", "b.c", 2, None)]);
    }

    #[test]
    fn passes_over_what_only_looks_like_a_place() {
        assert_eq!(places("at 10:00:01  http://a.test:80 10.0.0.1:80 error:3 f(2) a.c: 3 a.c:"), []);
    }
}

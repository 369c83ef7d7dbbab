//! Tells a value that could be a secret from words, names, numbers, paths and code.

/// A shorter run of letters and digits is too often a name, such as `x509v3`.
const MIN_RANDOM_BYTES: usize = 8;
/// As in `hunter2`. `sha256` and `oauth2` are shorter.
const MIN_PASSWORD_BYTES: usize = 7;
/// Inside a longer name, a word with digits must be this long: `python312` is not.
const MIN_PASSWORD_PART_BYTES: usize = 12;
/// Words that were run together can be hard to pronounce, as `httpsproxyurl` is.
const MIN_RANDOM_WORD_BYTES: usize = 16;
const MAX_WORD_BYTES: usize = 20;
const MAX_LETTERS_PER_VOWEL: usize = 6;
const MAX_CONSONANTS_IN_A_ROW: usize = 5;

/// What a pattern asks of a value, by the name of its group.
#[derive(Clone, Copy)]
pub enum Look {
    Any,
    /// Made by a machine, like `Qx7mT2pLw9`.
    Random,
    /// Random, or made by a person as a password, like `hunter2` or `s3cret!`.
    Cryptic,
}

impl Look {
    /// Names must differ within a pattern, so anything may follow the word.
    pub fn of_group(name: Option<&str>) -> Self {
        match name {
            Some(name) if name.starts_with("random") => Self::Random,
            Some(name) if name.starts_with("cryptic") => Self::Cryptic,
            _ => Self::Any,
        }
    }

    pub fn fits(self, value: &[u8]) -> bool {
        let any_word = |test: fn(&[u8]) -> bool| {
            !is_reference(value) && value.split(u8::is_ascii_whitespace).any(|word| !is_reference(word) && test(word))
        };
        match self {
            Self::Any => true,
            Self::Random => any_word(is_random),
            Self::Cryptic => any_word(|word| is_random(word) || is_password(word)),
        }
    }
}

/// A variable, template, call, path, URL, address or date, which only points at something.
fn is_reference(value: &[u8]) -> bool {
    let name = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_alphabetic() || b"_.".contains(byte)).count();
    match value {
        [b'%' | b'#', b'{' | b'(', ..] | [b'$', b'(', ..] | [b'{' | b'<' | b'[', .., b'}' | b'>' | b']'] => true,
        [b'0', b'x', address @ ..] if address.len() <= 16 => true,
        _ if memchr::memmem::find(value, b"${").is_some() => true,
        [b'$', rest @ ..] => {
            let is_in_name = |byte: &&u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || **byte == b'_';
            rest.iter().find(|byte| !is_in_name(byte)).is_none_or(|&byte| byte == b'/')
        }
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [b'A'..=b'Z', b':', b'\\', ..] => true,
        [b'/', rest @ ..] => rest.iter().find(|byte| !byte.is_ascii_lowercase()) == Some(&b'/'),
        [b'1' | b'2', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', b'0' | b'1', b'0'..=b'9', b'-', ..] => true,
        _ => {
            let (name, rest) = value.split_at(name(value));
            name.len() > 2
                && (rest.starts_with(b"://")
                    || matches!(rest, [b'(' | b'[' | b'<', ..] | [b'!', b'(', ..]) && !is_random(name))
        }
    }
}

fn runs(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|byte| !byte.is_ascii_alphanumeric()).filter(|run| !run.is_empty())
}

fn is_random(value: &[u8]) -> bool {
    // Signs may cut a random text into short runs, but then none of them is a word.
    let is_scattered = || {
        let turns = value.windows(2).filter(|pair| is_turn(pair[0], pair[1])).count();
        turns >= 4 && !runs(value).flat_map(pieces).any(|piece| piece.len() > 3 && is_word(piece))
    };
    value.len() >= MIN_RANDOM_BYTES && (runs(value).any(is_random_run) || is_scattered() && runs(value).count() > 1)
}

fn is_turn(before: u8, after: u8) -> bool {
    before.is_ascii_alphabetic() && after.is_ascii_digit()
        || before.is_ascii_digit() && after.is_ascii_alphabetic()
        || before.is_ascii_lowercase() && after.is_ascii_uppercase()
}

/// Whether words make up little of a run of letters and digits.
fn is_random_run(run: &[u8]) -> bool {
    if run.len() < MIN_RANDOM_BYTES || run.iter().all(u8::is_ascii_digit) {
        return false;
    }
    let (mut count, mut numbers, mut scraps, mut in_words) = (0, 0, 0, 0);
    for piece in pieces(run) {
        let is_number = piece[0].is_ascii_digit();
        let is_date_or_time = is_number && matches!(piece.len(), 6 | 8);
        count += 1;
        numbers += usize::from(is_number);
        scraps += usize::from(!is_word(piece));
        in_words += if is_word(piece) || is_date_or_time { piece.len() } else { 0 };
    }
    match count {
        1..4 => {
            in_words * 2 < run.len()
                && run.len() >= if count == 1 { MIN_RANDOM_WORD_BYTES } else { MIN_PASSWORD_PART_BYTES }
        }
        _ if numbers >= 3 || scraps >= 4 => in_words * 4 < run.len() * 3,
        _ => in_words * 2 < run.len() || count * 5 > run.len() * 2,
    }
}

/// The numbers and words of `parseHTTPHeader2`.
fn pieces(mut run: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let ends_here = |&at: &usize| {
            let begins_word = run[at].is_ascii_uppercase() && run.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            begins_word || is_turn(run[at - 1], run[at])
        };
        let piece;
        (piece, run) = run.split_at((1..run.len()).find(ends_here).unwrap_or(run.len()));
        (!piece.is_empty()).then_some(piece)
    })
}

/// Whether it can be pronounced, and is not made of rare letters.
fn is_word(letters: &[u8]) -> bool {
    let consonants = || letters.split(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()));
    let rare = letters.iter().filter(|letter| b"jqxz".contains(&letter.to_ascii_lowercase())).count();
    (3..=MAX_WORD_BYTES).contains(&letters.len())
        && letters.iter().all(u8::is_ascii_alphabetic)
        && (consonants().count() - 1) * MAX_LETTERS_PER_VOWEL >= letters.len()
        && consonants().all(|row| row.len() <= MAX_CONSONANTS_IN_A_ROW)
        && rare <= 1
}

fn is_password(value: &[u8]) -> bool {
    let letters = |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    let has_digit = |text: &[u8]| text.iter().any(u8::is_ascii_digit);
    let is_mixed = |run: &[u8]| has_digit(run) && letters(run) >= 4 && !is_type_name(run);
    // After an `@`, a dot or slash makes it an address or a package.
    let is_address = value.contains(&b'@') && value.iter().any(|byte| b"./".contains(byte));
    let inner = value.get(1..value.len().saturating_sub(1)).unwrap_or_default();
    let signs = if has_digit(value) { value } else { inner };
    let has_sign = !is_address && signs.iter().any(|byte| b"!@#$%^&*".contains(byte));
    value.len() >= MIN_PASSWORD_BYTES
        && (has_sign && letters(value) >= 4
            || runs(value)
                .any(|run| (run.len() == value.len() || run.len() >= MIN_PASSWORD_PART_BYTES) && is_mixed(run)))
}

/// Like `Base64Error`: several words, with no number at the end.
fn is_type_name(run: &[u8]) -> bool {
    let capitalised = pieces(run).filter(|piece| piece[0].is_ascii_uppercase() && is_word(piece)).count();
    capitalised >= 2 && !run.last().is_some_and(u8::is_ascii_digit)
}

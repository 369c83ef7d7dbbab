//! A line without its counters.

use std::hash::Hasher;

use rustc_hash::FxHasher;

#[derive(Clone, Copy)]
pub struct Template {
    /// The same for lines that differ only in their numbers, or in how often a word is doubled.
    pub hash: u64,
    /// The sum of those numbers, which advances evenly if each of them does.
    pub count: u64,
}

impl Template {
    /// Leaves the line in `masked`, with `#` for each number; or nothing, if it has none.
    pub fn of(line: &str, masked: &mut String) -> Self {
        masked.clear();
        let (mut hasher, mut count) = (FxHasher::default(), 0u64);
        let (mut at, mut copied, mut previous) = (0, 0, "");
        while let Some(byte) = line.as_bytes().get(at) {
            if matches!(byte, b' ' | b'-' | b',') {
                at += 1;
                continue;
            }
            let token = first_token(&line[at..]);
            let number = number(token).or_else(|| (at == 0).then(|| outline_number(token))?);
            if let Some(number) = number {
                count = count.wrapping_add(number);
                masked.push_str(&line[copied..at]);
                masked.push('#');
                copied = at + token.len();
            }
            let form = if number.is_some() { "#" } else { token };
            if form.as_bytes().first() != previous.as_bytes().first() || form != previous {
                hasher.write(form.as_bytes());
            } else if number.is_none() {
                count = count.wrapping_add(1);
            }
            (at, previous) = (at + token.len(), form);
        }
        if copied > 0 {
            masked.push_str(&line[copied..]);
        }
        Self { hash: hasher.finish(), count }
    }
}

/// A word, a numeral or one other character. Digits in a name or a version stay part of it.
fn first_token(text: &str) -> &str {
    let bytes = text.as_bytes();
    let length = if bytes[0].is_ascii() {
        let is_word = |at: usize| match bytes[at] {
            b'.' => at > 0 && bytes[at - 1].is_ascii_digit() && bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
            byte => byte.is_ascii_alphanumeric() || byte == b'_',
        };
        (0..bytes.len()).take_while(|&at| is_word(at)).count().max(1)
    } else {
        let is_digit = |character| wide_digit(character).is_some();
        let is_numeral = text.starts_with(is_digit);
        text.find(|character: char| character.is_ascii() || is_digit(character) != is_numeral).unwrap_or(text.len())
    };
    &text[..length]
}

fn number(token: &str) -> Option<u64> {
    match token.as_bytes()[0] {
        b'0'..=b'9' => {
            let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| token.strip_suffix(suffix));
            digits.unwrap_or(token).parse().ok()
        }
        0x80.. => wide_number(token),
        first if matches!(first.to_ascii_lowercase(), b'e' | b'f' | b'n' | b'o' | b's' | b't') => number_word(token),
        _ => None,
    }
}

/// `3.1` at the start of a line.
fn outline_number(token: &str) -> Option<u64> {
    let (major, minor) = token.split_once('.')?;
    Some(u64::from(major.parse::<u32>().ok()?) << 32 | u64::from(minor.parse::<u32>().ok()?))
}

fn number_word(word: &str) -> Option<u64> {
    let mut room = [0; "seventeenth".len()];
    let lower = room.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.first_mut()?.make_ascii_lowercase();
    Some(match lower.strip_suffix(b"th").unwrap_or(lower) {
        b"one" | b"first" => 1,
        b"two" | b"second" => 2,
        b"three" | b"third" => 3,
        b"four" => 4,
        b"five" | b"fif" => 5,
        b"six" => 6,
        b"seven" => 7,
        b"eight" | b"eigh" => 8,
        b"nine" | b"nin" => 9,
        b"ten" => 10,
        b"eleven" => 11,
        b"twelve" | b"twelf" => 12,
        b"thirteen" => 13,
        b"fourteen" => 14,
        b"fifteen" => 15,
        b"sixteen" => 16,
        b"seventeen" => 17,
        b"eighteen" => 18,
        b"nineteen" => 19,
        b"twenty" | b"twentie" => 20,
        b"thirty" | b"thirtie" => 30,
        b"forty" | b"fortie" => 40,
        b"fifty" | b"fiftie" => 50,
        b"sixty" | b"sixtie" => 60,
        b"seventy" | b"seventie" => 70,
        b"eighty" | b"eightie" => 80,
        b"ninety" | b"ninetie" => 90,
        _ => return None,
    })
}

/// Reads both 二十三 and ２３.
fn wide_number(token: &str) -> Option<u64> {
    let (mut total, mut digits) = (0u64, 0u64);
    for character in token.chars() {
        match wide_digit(character)? {
            unit @ 10.. => total = total.wrapping_add(std::mem::take(&mut digits).max(1).wrapping_mul(unit)),
            digit => digits = digits.wrapping_mul(10).wrapping_add(digit),
        }
    }
    Some(total.wrapping_add(digits))
}

fn wide_digit(character: char) -> Option<u64> {
    Some(match character {
        '０'..='９' => u64::from(character) - u64::from('０'),
        '〇' | '零' => 0,
        '一' => 1,
        '二' => 2,
        '三' => 3,
        '四' => 4,
        '五' => 5,
        '六' => 6,
        '七' => 7,
        '八' => 8,
        '九' => 9,
        '十' => 10,
        '百' => 100,
        _ => return None,
    })
}

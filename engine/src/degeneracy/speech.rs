//! Tells sentences from code and data, and a model's talk to itself from other sentences.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::THRESHOLDS;

/// How models deliberate and apologise, between bars. Only ASCII letters match in either case.
const SELF_TALK: &str = "i need|i should|i must|i will|i'll|i’ll|i have to|i am going|i'm going|i think|i apologize|\
    i apologise|i made a mistake|i'm sorry|i am sorry|sorry,|my apologies|let me|let's try|let's check|let's see|\
    wait,|hmm|actually,|\
    ich muss|ich sollte|ich werde|lass mich|je dois|je vais|laissez-moi|laisse-moi|déjame|voy a|necesito|tengo que|\
    deixe-me|eu preciso|vou verificar|devo controllare|fammi|\
    мне нужно|Мне нужно|я должен|Я должен|проверю|Проверю|\
    让我|讓我|我需要|我应该|我應該|我再|我来|我将|抱歉|もう一度|確認します|申し訳|다시 확인|하겠습니다|죄송";

static PHRASES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).build(SELF_TALK.split('|')).expect("a short list of phrases fits")
});

pub fn is_self_talk(text: &str) -> bool {
    let bytes = text.as_bytes();
    // An ASCII phrase must not be part of a longer word or name.
    let joined = |inside: usize, outside: Option<&u8>| {
        bytes[inside].is_ascii() && outside.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    PHRASES.find_iter(text).any(|found| {
        !joined(found.start(), bytes[..found.start()].last()) && !joined(found.end() - 1, bytes.get(found.end()))
    })
}

/// Whether the character's script puts no spaces between words: Thai, kana and Han.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Runs of letters; in a script without spaces, each letter.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|character: char| !character.is_alphabetic());
    runs.flat_map(|run| run.split_inclusive(is_unspaced))
}

pub fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ')', ' ']).ends_with(['.', '!', '?', '…', '。', '！', '？', '।', '؟'])
}

/// Words with little but sentence punctuation among them.
pub fn is_prose(line: &str) -> bool {
    let is_code = line.ends_with([';', '{', '}', '(', '[', '\\']) || line.contains('=');
    // `Attempt 3 failed` tells of something; `Sample user 3` is a name.
    let has_verb = || words(line).any(|word| word.ends_with("ed") || word.ends_with("ing"));
    !is_code && plain_words(line) >= if ends_sentence(line) || has_verb() { 2 } else { 3 }
}

pub fn is_sentence(line: &str) -> bool {
    ends_sentence(line) && plain_words(line) >= THRESHOLDS.shapes.min_sentence_words
}

/// The number of ordinary words, or 0 unless there are two for each name, path or expression.
fn plain_words(line: &str) -> usize {
    let is_punctuation = |character| ".,:;!?*()\"'`".contains(character);
    let (mut plain, mut other) = (0, 0);
    for token in line.split_whitespace().filter(|token| token.contains(char::is_alphabetic)) {
        let word = token.trim_matches(is_punctuation);
        if word.contains(is_unspaced) && !word.contains([',', '"', '<']) {
            plain += word.chars().filter(|&character| is_unspaced(character)).count().div_ceil(2);
        } else if word.chars().all(|letter| !letter.is_ascii() || letter.is_alphabetic() || "'-".contains(letter)) {
            plain += 1;
        } else {
            other += 1;
        }
    }
    if plain >= 2 * other { plain } else { 0 }
}

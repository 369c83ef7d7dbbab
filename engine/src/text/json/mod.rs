//! JSON as tools print it: in pieces, between other lines, and perhaps cut short.

mod lexer;
mod parser;

pub(crate) use lexer::{Lexeme, Lexer, Word};
pub(crate) use parser::{Kind, Parser, Position, Token};

/// The documents of a text, as they are written. Lines of text may stand before the first and a few after the last,
/// even with a label such as `[notice]`. `None` if a document breaks off.
pub fn documents(text: &str) -> Option<Vec<&str>> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    let mut parser = Parser::lenient();
    parser.push(text.as_bytes(), &mut |token, at| match token {
        Token::Open(_) => (start, depth) = (if depth == 0 { at.offset as usize - 1 } else { start }, depth + 1),
        Token::Close => {
            depth -= 1;
            found.extend((depth == 0).then(|| &text[start..at.offset as usize]));
        }
        Token::Abandon => depth = 0,
        Token::Key(_) | Token::Scalar { .. } => {}
    });
    parser.is_at_rest().then_some(found)
}

#[cfg(test)]
mod tests {
    use super::{Parser, Token, documents};

    #[test]
    fn finds_documents_among_other_lines() {
        let deep = "[".repeat(500) + &"]".repeat(500);
        for (text, found) in [
            ("\u{feff}{\"a\": \"}\\\"\"}\n[1] [2]", vec!["{\"a\": \"}\\\"\"}", "[1]", "[2]"]),
            ("say \"hi\n[warn] slow\n{}\n[notice] é\n", vec!["{}"]),
            (&("banner\n".repeat(99) + "{}200"), vec!["{}"]),
            (&deep, vec![&deep]),
        ] {
            assert_eq!(documents(text), Some(found), "{text}");
        }
        for text in ["{}\n{\"a\": 1", "[\n1 2]", "[\"a\nb\"]", "[\n1}", &format!("{{}}\n{}", "text\n".repeat(9))] {
            assert_eq!(documents(text), None, "{text}");
        }
    }

    #[test]
    fn where_chunks_end_makes_no_difference() {
        let text = b"> dump\n{\"a\\\"\": [-1.5e3, null, NaN]}\n";
        for size in 1..=text.len() {
            let (mut parser, mut texts) = (Parser::new(0), Vec::new());
            for chunk in text.chunks(size) {
                parser.push(chunk, &mut |token, at| {
                    if let Token::Key(text) | Token::Scalar { text, .. } = token {
                        texts.push(format!("{text}@{}", at.offset));
                    }
                });
            }
            assert_eq!(texts, [r#""a\""@13"#, "-1.5e3@22", "null@28", "NaN@33"]);
            assert!(parser.is_whole() && parser.is_loose);
        }
    }
}

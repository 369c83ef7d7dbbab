//! What the fuzz targets share: how an input is read, and the promises that every result must keep.

pub mod promises;

use std::sync::LazyLock;

use squelch_engine::{Catalog, Limits, Mode, Request, Status};

#[cfg(feature = "libfuzzer-sys")]
pub use libfuzzer_sys::fuzz_target;

/// Lets a target be linted without libFuzzer.
#[cfg(not(feature = "libfuzzer-sys"))]
#[macro_export]
macro_rules! fuzz_target {
    ($(init: $init:expr,)? |$input:ident: $type:ty| $body:block) => {
        pub fn target($input: $type) {
            $($init;)?
            $body
        }
    };
}

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::embedded(squelch_rules::FILES));

/// An input of five bytes of options, a command on one line, and then its output.
pub struct Run<'a> {
    pub request: Request,
    pub chunk_bytes: usize,
    /// A byte for the target's own use.
    pub variant: u8,
    pub output: &'a [u8],
}

impl<'a> Run<'a> {
    /// Budgets are mostly small, so that short inputs, which run fast, are cut too.
    pub fn read(input: &'a [u8]) -> Option<Self> {
        let (&[chars, lines, ending, chunk, variant], rest) = input.split_first_chunk()?;
        let (command, output) = split_once(rest, b'\n')?;
        let ends = (lines > 200).then_some(usize::from(lines % 8));
        let limits = Limits {
            max_chars: usize::from(chars).pow(2) / 16,
            max_lines: lines.into(),
            head_lines: ends,
            tail_lines: ends,
            ..Limits::default()
        };
        let status = match ending % 8 {
            0 => None,
            1 | 2 => Some(Status::Exit(0)),
            3 => Some(Status::Signal { number: 9, name: "SIGKILL".into() }),
            4 => Some(Status::Failed),
            _ => Some(Status::Exit(ending.into())),
        };
        let mode = if ending > 240 { Mode::HeadTail } else { Mode::Auto };
        let request =
            Request { command: String::from_utf8_lossy(command).into(), mode, limits, status, ..Request::default() };
        Some(Self { request, chunk_bytes: usize::from(chunk) + 1, variant, output })
    }
}

pub fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

pub fn is_subsequence(part: &[u8], whole: &[u8]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|byte| rest.any(|other| other == byte))
}

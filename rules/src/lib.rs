//! The rule files that Squelch ships with.
//!
//! Pass [`FILES`] to `squelch_engine::Catalog::embedded`.

/// A file's path, summary and text, and three packed forms: in MessagePack its content and its prepared patterns, and
/// then the DFAs that those refer to.
pub type File = (&'static str, &'static str, &'static str, [&'static [u8]; 3]);

/// A DFA is read in place, as `u32`s.
#[repr(C, align(4))]
struct Aligned<Bytes: ?Sized>(Bytes);

static DFAS: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/dfas")));

/// Every start reads all of them, so they lie together on a few pages.
static SUMMARIES: &str = include_str!(concat!(env!("OUT_DIR"), "/summaries"));

const fn summary(start: usize, length: usize) -> &'static str {
    SUMMARIES.split_at(start).1.split_at(length).0
}

/// In path order.
pub static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

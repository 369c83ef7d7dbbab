//! The format of a record: for evidence, one line of JSON and then the text; for an artifact, the bytes alone.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use squelch_engine::{Size, Status};

use super::{Given, Health, Id, IdKind};
use crate::call::compaction::Delivered;
use crate::system::spool::Spool;

/// The newest version of the header that this release reads.
const VERSION: u32 = 1;
/// A longer command line is cut in the header. `explain` needs all of it to choose the same rules again.
const COMMAND_CHARS: usize = 2_000;
/// The same in a listing, where it shares a line.
const LABEL_CHARS: usize = 80;
/// The bytes of a header past which it forgets the earlier results of the same output.
const EARLIER_BYTES: u64 = 64_000;

/// Which lines of the output a record holds.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Extent {
    /// Lines in the whole output.
    pub lines: u64,
    /// The first and last line of each stored run, in order.
    pub ranges: Vec<(u64, u64)>,
    /// Set if lines longer than this many bytes lost their middle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines_cut_at: Option<u64>,
}

impl Extent {
    fn whole(lines: u64) -> Self {
        Self { lines, ranges: if lines == 0 { Vec::new() } else { vec![(1, lines)] }, lines_cut_at: None }
    }

    /// The first and last line of each run that was not stored.
    pub fn missing(&self) -> impl Iterator<Item = (u64, u64)> {
        let starts = std::iter::once(1).chain(self.ranges.iter().map(|range| range.1 + 1));
        let ends = self.ranges.iter().map(|range| range.0 - 1).chain([self.lines]);
        starts.zip(ends).filter(|(first, last)| first <= last)
    }

    pub fn is_partial(&self) -> bool {
        self.missing().next().is_some() || self.lines_cut_at.is_some()
    }

    /// The extent is hashed with the text, since the same text at other line numbers is other evidence.
    fn hasher(&self) -> Sha256 {
        let runs: String = self.ranges.iter().map(|(first, last)| format!(" {first}-{last}")).collect();
        Sha256::new_with_prefix(format!("{}{runs}\n", self.lines))
    }
}

/// Redacted text that is ready to be stored.
pub struct Excerpt {
    pub(super) text: Spool,
    pub(super) extent: Extent,
}

impl Excerpt {
    pub fn whole(text: Spool, lines: u64) -> Self {
        Self { text, extent: Extent::whole(lines) }
    }

    pub fn is_partial(&self) -> bool {
        self.extent.is_partial()
    }
}

/// Where an output came from.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Origin {
    /// Redacted.
    pub command: String,
    pub class: String,
    pub exit_code: Option<i32>,
    /// The result that named this record last. An older record has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivered: Option<Delivered>,
    /// That result's text, and where it went. An older record has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<Given>,
}

impl Origin {
    pub fn new(
        redact: &dyn Fn(&str) -> String,
        command: &str,
        class: &str,
        status: Option<&Status>,
        delivered: &Delivered,
    ) -> Self {
        let for_header = |command: &str| redact(command).chars().take(COMMAND_CHARS).collect();
        let mut delivered = delivered.clone();
        delivered.segments.iter_mut().flat_map(|it| &mut it.command).for_each(|command| *command = for_header(command));
        let (class, exit_code) = (class.into(), status.and_then(Status::code));
        Self { command: for_header(command), class, exit_code, delivered: Some(delivered), given: None }
    }

    /// What the agent ran, or else the kind of output.
    pub fn title(&self) -> &str {
        let (line, tool) = self.given.as_ref().map(|given| (&given.piped_in, &given.tool)).unzip();
        let names = line.into_iter().flatten().chain([&self.command]).chain(tool.into_iter().flatten());
        names.into_iter().find(|name| !name.is_empty()).unwrap_or(&self.class)
    }

    /// The command and its status, on one line.
    pub fn label(&self) -> String {
        let name = if self.command.is_empty() { &self.class } else { &self.command };
        let name: String =
            name.chars().map(|char| if char.is_control() { ' ' } else { char }).take(LABEL_CHARS).collect();
        self.exit_code.map_or(name.clone(), |code| format!("{name} (exit {code})"))
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Header {
    version: u32,
    sha256: String,
    #[serde(flatten)]
    pub extent: Extent,
    #[serde(flatten)]
    pub origin: Origin,
    /// The other times that the same output came, the latest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Origin>,
}

impl Header {
    pub fn parse(line: &[u8]) -> Result<Self, Health> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_slice::<Versioned>(line) {
            Ok(Versioned { version }) if version > VERSION => Err(Health::NewerVersion),
            _ => serde_json::from_slice(line).map_err(|_| Health::ShaMismatch),
        }
    }
}

/// A record that is not yet in the store.
pub struct Content {
    pub id: Id,
    pub sha256: String,
    pub(super) owner: Option<String>,
    pub(super) header: Option<Header>,
    text: Spool,
}

impl Content {
    pub fn evidence(Excerpt { text, extent }: Excerpt, origin: Origin, owner: Option<&str>) -> io::Result<Self> {
        let sha256 = digest(extent.hasher(), &text)?;
        let header = Some(Header { version: VERSION, sha256: sha256.clone(), extent, origin, earlier: Vec::new() });
        Ok(Self { id: Id::evidence(&sha256), sha256, owner: owner.map(String::from), header, text })
    }

    pub fn artifact(original: &Spool) -> io::Result<Self> {
        let mut text = Spool::default();
        original.replay(|chunk| text.push(chunk))?;
        let sha256 = digest(Sha256::new(), &text)?;
        Ok(Self { id: Id::artifact(&sha256), sha256, owner: None, header: None, text })
    }

    /// The size of its text.
    pub fn text_bytes(&self) -> u64 {
        self.text.len()
    }

    /// Adds the result that names this record. `line` is the agent's, redacted.
    pub fn give(&mut self, given: &Given, line: &str) {
        let Some(Header { origin, .. }) = &mut self.header else { return };
        let line: String = line.chars().take(COMMAND_CHARS).collect();
        origin.given = Some(Given { piped_in: (line != origin.command).then_some(line), ..given.clone() });
    }

    /// The header, with as many results as keep the file within `max_bytes`. `old` is that of the copy it replaces.
    pub(super) fn first_line(&self, old: Option<Header>, max_bytes: u64) -> io::Result<Vec<u8>> {
        let Some(mut header) = self.header.clone() else { return Ok(Vec::new()) };
        header.earlier = old.into_iter().flat_map(|old| [vec![old.origin], old.earlier]).flatten().collect();
        let room = max_bytes.saturating_sub(self.text.len());
        loop {
            let line = [serde_json::to_vec(&header)?, vec![b'\n']].concat();
            let mut forget_text = || header.origin.given.as_mut().and_then(|given| given.text.take());
            let has_shrunk = match line.len() as u64 {
                bytes if !header.earlier.is_empty() => {
                    bytes > room.min(EARLIER_BYTES) && header.earlier.pop().is_some()
                }
                bytes => bytes > room && forget_text().is_some(),
            };
            if !has_shrunk {
                return Ok(line);
            }
        }
    }

    pub(super) fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        self.text.replay(|chunk| out.write_all(chunk))
    }
}

/// A record that was read back, and matches its id.
pub struct Record {
    pub id: Id,
    pub sha256: String,
    pub extent: Extent,
    text: Vec<u8>,
}

impl Record {
    pub(super) fn parse(id: &Id, mut text: Vec<u8>) -> Result<Self, Health> {
        let (hasher, extent) = match id.kind() {
            IdKind::Artifact => (Sha256::new(), Extent::whole(Size::of(&text).lines)),
            IdKind::Evidence => {
                let end = memchr::memchr(b'\n', &text).ok_or(Health::ShaMismatch)?;
                let Header { extent, .. } = Header::parse(&text[..end])?;
                text.drain(..=end);
                (extent.hasher(), extent)
            }
        };
        let sha256 = hex(&hasher.chain_update(&text).finalize());
        if id.names(&sha256) { Ok(Self { id: id.clone(), sha256, extent, text }) } else { Err(Health::ShaMismatch) }
    }

    /// Each stored line with its line end, under its number in the output.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let numbers = self.extent.ranges.iter().flat_map(|&(first, last)| first..=last);
        numbers.zip(self.text.split_inclusive(|&byte| byte == b'\n'))
    }
}

fn digest(mut hasher: Sha256, text: &Spool) -> io::Result<String> {
    text.replay(|chunk| {
        hasher.update(chunk);
        Ok(())
    })?;
    Ok(hex(&hasher.finalize()))
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

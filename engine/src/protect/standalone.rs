//! The decision about exactness alone, for a caller that compacts nothing.

use super::{Protector, Recognised};
use crate::command::Command;
use crate::plan::Exact;
use crate::request::{Request, Status};
use crate::rule::Catalog;
use crate::text::lines::Splitter;

/// Watches one output go by, in bounded memory. A [`crate::Reducer`] does the same as part of its work.
pub struct Protection<'c> {
    protector: Protector<'c>,
    splitter: Splitter,
}

impl<'c> Protection<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request, command: &Command) -> Self {
        Self { protector: Protector::new(catalog, request, command), splitter: Splitter::default() }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.protector.push(chunk);
        if self.decided().is_none() {
            self.splitter.push(chunk, &mut |window| self.protector.read(window));
        }
    }

    /// Set once no later output and no status can lift the protection.
    pub fn decided(&self) -> Option<&Exact> {
        self.protector.decided()
    }

    pub fn finish(mut self, recognised: Recognised, status: Option<&Status>) -> Option<Exact> {
        self.splitter.finish(&mut |window| self.protector.read(window));
        self.protector.finish(recognised, status).map(|protected| protected.exact)
    }
}

//! Parsing shell lines, finding their programs, and deciding which to wrap.

mod classify;
mod limits;
mod pattern;
mod rewrite;
mod syntax;

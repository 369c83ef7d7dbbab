//! Compacts noisy tool output by declarative rules. This crate does no I/O.
//!
//! [`reduce()`] takes a [`Catalog`] of rules, a [`Request`] and an output, and returns a [`Plan`]: either the lines to
//! keep, with a marker for each cut, or the [`Reason`] to hand the output back as it is. The built-in rules are in the
//! crate `squelch-rules`.
//!
//! ```
//! use squelch_engine::{Catalog, Request, Status, reduce};
//!
//! let mut log: Vec<String> = (1..=900).map(|number| format!("compiling module {number}")).collect();
//! log[449] = "error: cannot open layout.cfg".into();
//! let log = log.join("\n");
//!
//! let catalog = Catalog::embedded(squelch_rules::FILES);
//! let request = Request { command: "./build.sh".into(), status: Some(Status::Exit(2)), ..Request::default() };
//! let text = reduce(&catalog, &request, log.as_bytes()).text().expect("the log is compacted");
//! assert!(text.contains("error: cannot open layout.cfg") && text.contains("exit 2"));
//! assert!(text.chars().count() <= request.limits.max_chars);
//!
//! // A file read stays exact, however long it is. Its plan has no text: the caller hands back the input.
//! let request = Request { command: "cat build.log".into(), ..Request::default() };
//! assert_eq!(reduce(&catalog, &request, log.as_bytes()).text(), None);
//! ```
//!
//! # Streams and line numbers
//!
//! A [`Reducer`] takes the output as it arrives, in bounded memory. The [`Piece`]s of a plan carry the line numbers of
//! the input.
//!
//! ```
//! use squelch_engine::{Catalog, Frame, Piece, Reducer, Request, Status};
//!
//! let catalog = Catalog::embedded(squelch_rules::FILES);
//! let mut reducer = Reducer::new(&catalog, &Request::default());
//! for number in 1..=5_000 {
//!     let line = if number == 3_210 { "fatal: the disk is full\n".into() } else { format!("copied file {number}\n") };
//!     reducer.push(line.as_bytes());
//! }
//! let plan = reducer.finish(Some(Status::Exit(1))).plan(&Frame::default());
//!
//! let cause = plan.pieces().iter().find_map(|piece| match piece {
//!     Piece::Line(line) if line.text.starts_with("fatal") => Some(line.number),
//!     _ => None,
//! });
//! assert_eq!(cause, Some(3_210));
//! ```
//!
//! [`explain()`] gives the reasons behind a plan. [`redact`] masks secrets before an output is stored, and
//! [`degeneracy`] finds loops in a model's own text.

#![forbid(unsafe_code)]

pub mod command;
pub mod degeneracy;
pub mod explain;
mod failures;
mod fit;
pub mod fold;
mod frequent;
pub mod intercept;
mod page;
pub mod plan;
pub mod protect;
mod rank;
mod read;
pub mod redact;
mod reduce;
mod request;
pub mod rule;
mod segment;
pub mod text;
mod treat;

pub use explain::{Explanation, explain};
pub use failures::{Changes, Failures};
pub use frequent::{Template, templates};
pub use plan::{Frame, Gap, KeptLine, Note, Piece, Plan, Reason, Role, Spelling, Tally, Treatment, WayBack};
pub use reduce::{Analysis, Reducer, reduce};
pub use request::{Level, Limits, Mode, Request, Size, Status};
pub use rule::Catalog;
pub use segment::{explain_segments, plan_segments};
pub use text::ansi;
pub use treat::may_fold;

//! Output far larger than memory may hold.

use anyhow::Result;

use crate::expect::Expect;
use crate::growth::{Growth, Route};
use crate::input::{Input, MB};
use crate::logs::{ERROR, routine};
use crate::report::Report;
use crate::scratch::Scratch;

const SMALLER: usize = 100 * MB;

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    Growth::table(report, "Streams", "Each goes through a pipe, with 100 MB of the same beside it.")?;
    let mut measure = |work: &str, bytes, routes: &[Route], expect, input: &dyn Fn(usize) -> Input| {
        let sizes = [SMALLER, bytes];
        Growth { work: work.into(), sizes, expect, code: 0 }.by_routes(scratch, report, routes, sizes.map(input))
    };
    let (block, error) = (routine(MB, 1), format!("{ERROR}\n"));
    let middle = |bytes| Input::around(&error, &block, bytes);
    let end = |bytes| Input::default().fill(&block, bytes).then(&error);
    let document = |bytes| {
        Input::of("[\n").fill("  {\"id\": 7, \"state\": \"failed\", \"tags\": [\"a\"]},\n", bytes).then("  {}\n]\n")
    };
    let all = [Route::Reduce, Route::Wrap, Route::WrapAndStore];
    measure("1 GB, error in the middle", 1000 * MB, &all, Expect::error(), &middle)?;
    measure("500 MB, error in the middle", 500 * MB, &[Route::Wrap], Expect::error(), &middle)?;
    measure("500 MB, error at the end", 500 * MB, &[Route::Wrap], Expect::error(), &end)?;
    measure("1 GB JSON document", 1000 * MB, &[Route::Reduce], Expect::Original, &document)
}

//! Output that is there to be read, and too long for that, comes back as one page and an outline of the rest.

mod json;
mod listed;
mod minified;
mod names;
mod own;
mod pager;
mod paths;
mod room;
mod sought;
mod text;
mod waypoints;

pub(crate) use self::own::FolderNames;
pub(crate) use self::pager::Pager;
use self::room::Room;
use crate::plan::{Frame, KeptLine, Piece, Size};
use crate::request::Status;

pub(crate) struct PageSize {
    pub chars: usize,
    pub lines: usize,
    /// What the page may take of `chars`, however little the outline does.
    pub page_chars: usize,
}

/// `errors` are lines to show wherever they stand. `None` if the budget has no room for a page.
pub(crate) fn page(
    pager: &Pager,
    size: &PageSize,
    errors: &[KeptLine],
    status: Option<&Status>,
    frame: &Frame,
    input: Size,
) -> Option<Vec<Piece>> {
    let smaller = usize::try_from(input.chars.saturating_sub(1)).unwrap_or(usize::MAX);
    let most = size.chars.min(frame.max_chars.unwrap_or(usize::MAX)).min(smaller);
    let closing = Vec::from_iter(Piece::of_failure(status));
    let mut chars = most.saturating_sub(frame.reserved.chars as usize);
    loop {
        let mut room = Room::new(chars, size.lines.saturating_sub(frame.reserved.lines as usize), frame);
        room.take(&closing).then_some(())?;
        let pieces = [pager.pieces(errors, input.lines, size.page_chars, room)?, closing.clone()].concat();
        match frame.total_chars(&pieces).saturating_sub(most) {
            0 => return Some(pieces),
            excess => chars = chars.min(frame.size_of(&pieces).chars as usize).checked_sub(excess)?,
        }
    }
}

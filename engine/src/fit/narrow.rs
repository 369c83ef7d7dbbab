//! Cuts an over-long line.

use crate::read::splitter::ELLIPSIS;

/// Characters shown before the part of a line that matters.
const LEAD_IN: usize = 60;

/// At most `width` characters of `text`. They are its start, unless byte `focus` would then be out of sight.
pub fn narrow(text: &[u8], width: usize, focus: usize) -> String {
    let whole = String::from_utf8_lossy(text);
    let length = whole.chars().count();
    if length <= width {
        return whole.into_owned();
    }
    let focus = crate::plan::count_chars(&text[..focus.min(text.len())]);
    let start = if focus + width / 3 < width { 0 } else { (focus - LEAD_IN.min(width / 3)).min(length + 1 - width) };
    let opening = if start > 0 { ELLIPSIS } else { "" };
    let room = width.saturating_sub(usize::from(start > 0));
    let (shown, closing) = if start + room >= length { (room, "") } else { (room.saturating_sub(1), ELLIPSIS) };
    [opening, &whole.chars().skip(start).take(shown).collect::<String>(), closing].concat()
}

#[cfg(test)]
mod tests {
    use super::narrow;

    #[test]
    fn keeps_the_start_or_the_part_that_matters() {
        assert_eq!(narrow("ééééé".as_bytes(), 5, 0), "ééééé");
        assert_eq!(narrow("éééééé".as_bytes(), 5, 0), "éééé…");
        assert_eq!(narrow(b"....................error!", 12, 20), "….....error!");
        assert_eq!(narrow(b"....................error: x...........", 12, 20), "…....error:…");
    }
}

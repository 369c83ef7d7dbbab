//! Cuts an over-long line.

use crate::text::lines::ELLIPSIS;

/// Characters shown before the part of a line that matters.
const LEAD_IN: usize = 60;

/// At most `width` characters of `text`. They are its start, unless byte `focus` would then be out of sight.
/// With `has_end`, a third of them are its end, where a chain of causes stops.
pub fn narrow(text: &[u8], width: usize, focus: usize, has_end: bool) -> String {
    let whole = String::from_utf8_lossy(text);
    let length = whole.chars().count();
    if length <= width {
        return whole.into_owned();
    }
    let focus = crate::plan::count_chars(&text[..focus.min(text.len())]);
    if has_end && focus < width / 3 {
        let end: String = whole.chars().skip(length - width / 3).collect();
        return narrow(text, width - width / 3, 0, false) + &end;
    }
    let start = if focus + width / 3 < width { 0 } else { (focus - LEAD_IN.min(width / 3)).min(length + 1 - width) };
    let opening = if start > 0 { ELLIPSIS } else { "" };
    let room = width.saturating_sub(usize::from(start > 0));
    let (shown, closing) = if start + room >= length { (room, "") } else { (room.saturating_sub(1), ELLIPSIS) };
    [opening, &whole.chars().skip(start).take(shown).collect::<String>(), closing].concat()
}

/// The bytes behind `shown`, which is what [`narrow`] made of `text`.
pub fn raw_bytes(text: &[u8], shown: &str) -> Vec<u8> {
    let whole = String::from_utf8_lossy(text);
    if whole == shown {
        return text.into();
    }
    if let Some((start, end)) = shown.split_once(ELLIPSIS).filter(|(start, end)| {
        !start.is_empty() && !end.is_empty() && !whole.contains(shown.trim_end_matches(ELLIPSIS))
    }) {
        return [raw_part(text, &whole, start), ELLIPSIS.into(), raw_part(text, &whole, end)].concat();
    }
    raw_part(text, &whole, shown)
}

fn raw_part(text: &[u8], whole: &str, shown: &str) -> Vec<u8> {
    let opened = shown.strip_prefix(ELLIPSIS).unwrap_or(shown);
    let inner = opened.strip_suffix(ELLIPSIS).unwrap_or(opened);
    let Some(start) = whole.find(inner) else { return shown.into() };
    let mut invalid = text.utf8_chunks().flat_map(|run| {
        let literal = run.valid().matches(char::REPLACEMENT_CHARACTER).map(str::as_bytes);
        literal.chain(Some(run.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    whole[..start].matches(char::REPLACEMENT_CHARACTER).for_each(|_| _ = invalid.next());
    let mut bytes = Vec::new();
    for (index, part) in shown.split(char::REPLACEMENT_CHARACTER).enumerate() {
        if index > 0 {
            bytes.extend(invalid.next().unwrap_or_default());
        }
        bytes.extend(part.as_bytes());
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::narrow;

    #[test]
    fn keeps_the_start_or_the_part_that_matters() {
        assert_eq!(narrow("ééééé".as_bytes(), 5, 0, false), "ééééé");
        assert_eq!(narrow("éééééé".as_bytes(), 5, 0, false), "éééé…");
        assert_eq!(narrow(b"....................error!", 12, 20, false), "….....error!");
        assert_eq!(narrow(b"....................error: x...........", 12, 20, false), "…....error:…");
        assert_eq!(narrow(b"error: ..................why", 12, 0, true), "error: ….why");
    }
}

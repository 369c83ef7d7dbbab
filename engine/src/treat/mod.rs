//! Gives an output its treatment. Whatever stays whole, or is paged, ranked or folded, is so because of [`treat`].

mod clues;
mod purpose;

pub(crate) use self::clues::{Clues, Watch};
use self::purpose::Purpose;
pub use self::purpose::may_fold;
use crate::page::PageSize;
use crate::plan::{Exact, Ground, Reason, Treatment, WayBack};
use crate::request::{Level, Limits, Mode, Request};
use crate::rule::Shape;

/// An answer that passes its size by less than this stays whole, since a page would save too little.
const GRACE_PERCENT: u64 = 5;
/// A page shrinks by one character for each so many by which the output passes an answer's size. So there is no sudden
/// drop, and an output that nobody meant to read through costs no more than any other result.
const TAPER: u64 = 2;
/// A search's outline names its files and identifiers, so its page only shows what the hits look like. It shrinks by a
/// character for each one more, down to this part of the budget.
const SEARCH_PAGE_PERCENT: usize = 60;
/// A listing may take so many times the budget, sooner than lose one of the project's own files.
const STRETCH: usize = 2;
/// Own lines of more than so many times that size cannot all be named, even with each folder stated once.
const MAX_NAMED: usize = 4;

/// What an output is to its reader.
pub(crate) enum Kind<'c> {
    /// `is_pageable` says whether the `lean` level pages it when it is large.
    Exact {
        exact: &'c Exact,
        is_pageable: bool,
    },
    /// It is there to be read from its start, as a listing or a report is.
    Listing,
    /// It was asked for, but what is needed may stand anywhere in it.
    Answer,
    Log,
}

/// `fold_chars` is the size that a fold of the output would have, if one is allowed.
pub(crate) fn treat(request: &Request, clues: &Clues, way_back: WayBack, fold_chars: Option<u64>) -> Treatment {
    let (limits, input) = (request.limits, clues.input);
    if request.mode == Mode::Off {
        return Treatment::Whole(Reason::Disabled);
    }
    if limits.max_chars == 0 || limits.max_lines == 0 {
        return Treatment::Whole(Reason::NoRoom);
    }
    let may_cut_exact = request.level == Level::Lean && way_back == WayBack::Whole;
    let fits = request.admits(input) || clues.budget.admits(input);
    let is_readable = input.chars <= clues.answer_chars.map_or(0, |chars| chars as u64 / 100 * (100 + GRACE_PERCENT));
    let treatment = match kind(request, clues) {
        Kind::Exact { is_pageable: true, .. } if may_cut_exact && clues.has_page && !fits && !is_readable => {
            Treatment::Paged
        }
        Kind::Exact { exact, .. } => Treatment::Whole(Reason::Exact(exact.clone())),
        _ if fits => Treatment::Whole(Reason::Fits),
        Kind::Listing | Kind::Answer if is_readable => Treatment::Whole(Reason::Answer),
        _ if way_back == WayBack::Missing => Treatment::Whole(Reason::NoWayBack),
        Kind::Listing if clues.has_page => Treatment::Paged,
        Kind::Listing => Treatment::Whole(Reason::Answer),
        Kind::Answer | Kind::Log => clues.shortfall.clone().map_or(Treatment::Ranked, Treatment::Whole),
    };
    or_folded(treatment, request, clues, fold_chars)
}

/// A fold takes the place of a page or of the whole output, if it is shorter.
pub(crate) fn or_folded(treatment: Treatment, request: &Request, clues: &Clues, fold_chars: Option<u64>) -> Treatment {
    let most_chars = match treatment {
        Treatment::Paged => clues.input.chars.min(page_size(request, clues).chars as u64),
        Treatment::Whole(_) => clues.input.chars,
        Treatment::Ranked | Treatment::Folded => 0,
    };
    if fold_chars.is_some_and(|chars| chars < most_chars) { Treatment::Folded } else { treatment }
}

pub(crate) fn kind<'c>(request: &Request, clues: &'c Clues) -> Kind<'c> {
    let shape = clues.protected.as_ref().and_then(|protected| protected.shape);
    let has_paged_shape = clues.protected.as_ref().is_some_and(|protected| protected.is_paged_at_lean);
    match (&clues.purpose, clues.protected.as_ref().map(|protected| &protected.exact)) {
        (Purpose::Pageable(pageable), found) => {
            let has_other_ground = found.is_some_and(|exact| exact.ground != Ground::Content);
            let is_diff = matches!(shape, Some(Shape::Diff | Shape::Patch));
            let is_pageable = !has_other_ground && !is_diff && (has_paged_shape || clues.holds_hits_or_json);
            Kind::Exact { exact: &pageable.exact, is_pageable: is_pageable && !clues.holds_prose }
        }
        (Purpose::Listing { despite }, Some(_)) if shape.is_some_and(|shape| despite.contains(&shape)) => Kind::Listing,
        (_, Some(exact)) => Kind::Exact { exact, is_pageable: has_paged_shape && !clues.holds_prose },
        // In a budget that the user chose, a tool's own rule knows best which lines to keep.
        (Purpose::Listing { .. }, None) if request.may_stretch || !clues.is_named_tool => Kind::Listing,
        (_, None) if clues.is_report && clues.is_series => Kind::Answer,
        (_, None) if clues.is_report => Kind::Listing,
        (Purpose::Answer, None) => Kind::Answer,
        (_, None) => Kind::Log,
    }
}

/// Exact content was asked for by name, so its outline may fill the size of an answer.
pub(crate) fn page_size(request: &Request, clues: &Clues) -> PageSize {
    let Limits { max_chars, max_lines, .. } = clues.budget;
    let Some(answer) = clues.answer_chars else {
        return PageSize { chars: max_chars, lines: max_lines, page_chars: max_chars };
    };
    let is_exact = matches!(kind(request, clues), Kind::Exact { .. });
    let (taper, least) =
        if is_exact && clues.is_search { (1, max_chars / 100 * SEARCH_PAGE_PERCENT) } else { (TAPER, max_chars) };
    let tapered = (answer as u64).saturating_sub(clues.input.chars.saturating_sub(answer as u64) / taper) as usize;
    let (page_chars, stretched) = (tapered.max(least), max_chars.saturating_mul(STRETCH));
    let chars = match clues.own_bytes {
        Some(own) if own / MAX_NAMED <= stretched => max_chars.saturating_add(own).min(stretched),
        None if is_exact => answer.max(max_chars),
        _ => page_chars,
    };
    PageSize { chars, lines: usize::MAX / 2, page_chars }
}

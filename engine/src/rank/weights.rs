//! Every weight of the ranker.
//!
//! A *value* is on the scale of [`super::NEEDED`] and [`super::USEFUL`]. A *share* multiplies a value. A *half* is
//! the number of steps, such as lines or rivals, after which [`super::fading`] has halved it. A pair is the value at
//! the start of a long output and at its end, since a run that failed most likely failed last.

/// What the first diagnostic of its cause is worth, by its tone and how the run went.
pub mod diagnostic {
    pub const KNOWN_ERROR: f32 = 100.0;
    pub const RULED_ERROR: [f32; 2] = [76.0, 104.0];
    pub const ERROR_WHEN_EXPLAINED: [f32; 2] = [66.0, 90.0];
    pub const LOGGED: [f32; 2] = [58.0, 72.0];
    pub const ERROR_IN_FAILURE: [f32; 2] = [80.0, 104.0];
    pub const ERROR_IN_SUCCESS: f32 = 90.0;
    pub const TROUBLE_WHEN_EXPLAINED: f32 = 46.0;
    pub const TROUBLE_BESIDE_ERRORS: [f32; 2] = [50.0, 84.0];
    pub const TROUBLE_IN_FAILURE: f32 = 76.0;
    pub const TROUBLE_IN_SUCCESS: f32 = 64.0;
    pub const WARNING_WHEN_EXPLAINED: f32 = 32.0;
    pub const WARNING_BESIDE_ERRORS: f32 = 41.0;
    /// Linters fail on warnings alone.
    pub const WARNING_ALONE: f32 = 66.0;
    /// What a run logged before its own verdict said that it passed.
    pub const EXPECTED: f32 = 44.0;
    /// The least for one that stands alone in a flood, that stands for a flood, or that a rule asks for.
    pub const ASKED_FOR: f32 = 60.0;
    pub const LATENESS_HALF: f32 = 150.0;

    /// Shares for a rule's `keep` on its first line.
    pub const LESSER_ERROR: f32 = 0.7;
    pub const GREATER_WARNING: f32 = 1.15;
    pub const OPTIONAL: f32 = 0.4;
    pub const OF_PASSED_STEP: f32 = 0.3;
    /// Among names of tests, an alarming word is likely part of one.
    pub const IN_LIST: f32 = 0.5;
    /// An error with a stack was thrown, where one without may only report or quote another.
    pub const THROWN: f32 = 1.12;
    pub const ODD_CAUSE: f32 = 1.1;
    pub const NEW_FAILURE: f32 = 1.15;

    /// The better ones of a kind leave less to be learnt from the rest.
    pub const SURE_RIVALS_HALF: f32 = 200.0;
    pub const ERROR_RIVALS_HALF: f32 = 14.0;
    pub const LOGGED_RIVALS_HALF: f32 = 4.0;
    pub const OTHER_RIVALS_HALF: f32 = 8.0;
}

/// The share of a diagnostic by what it adds to the others of its cause.
pub mod novelty {
    /// The first of a cause has from this share up to all, by how many there are.
    pub const FIRST: f32 = 0.9;
    pub const COUNT_HALF: f32 = 3.0;
    pub const ODD_VALUE: f32 = 0.88;
    pub const NEW_PLACE_OR_NAME: f32 = 0.8;
    pub const NEW_TEXT: f32 = 0.64;
    pub const ONE_OF_MANY: f32 = 0.45;
    /// Beside many errors, a repeat has at most this value, so that all places are named before it is shown whole.
    pub const CROWDED: f32 = 46.0;
}

/// The share of a diagnostic's value that each of its lines gets.
pub mod within {
    /// The value of its title and first message, so that every cause is there before any is there in full.
    pub const LEADING_CORE: f32 = 108.0;
    /// The share of that for its places and its next messages.
    pub const LEADING_REST: f32 = 0.92;
    /// The value of the message and place of one of a few that fail alike.
    pub const OTHER_PLACE: f32 = 48.0;
    /// The same of a test, which comes before the source lines of the others.
    pub const OTHER_TEST: f32 = 96.0;
    /// If it is about other identifiers too, it is as good as another cause.
    pub const OTHER_NAME: f32 = 104.0;
    /// A warning that no other failure has logged.
    pub const OWN_ALARM: f32 = 0.88;
    pub const MESSAGE_HALF: f32 = 60.0;
    pub const FRAME: f32 = 0.95;
    pub const FRAME_HALF: f32 = 4.0;
    pub const LIBRARY: f32 = 0.44;
    pub const LIBRARY_HALF: f32 = 12.0;
    pub const SHOULD: f32 = 0.8;
    pub const MAY: f32 = 0.42;
    pub const MAY_HALF: f32 = 20.0;
    pub const ALARMING_MAY: f32 = 0.7;
    pub const PLAIN: f32 = 0.72;
    pub const KNOWN_PLAIN_HALF: f32 = 10.0;
    pub const PLAIN_HALF: f32 = 24.0;
    pub const LIKE_PLAIN_HALF: f32 = 4.0;
    pub const ODD: f32 = 0.62;
    /// An error of at least this value is shown whole if there is room, for this share above [`crate::rank::USEFUL`].
    pub const WHOLE_FROM: f32 = 70.0;
    pub const WHOLE: f32 = 0.067;
}

/// The entries of a list of things to fix.
pub mod work {
    /// A tool's first few files come before the details of another tool's failures.
    pub const EARLY_FILE: f32 = 82.0;
    pub const FILE: f32 = 54.0;
    pub const PLACE: f32 = 50.0;
    /// A failure's name in its own report costs a marker more than the same in a list.
    pub const NAME: f32 = 49.0;
    /// The same error about another id or value.
    pub const VALUE: f32 = 40.0;
    pub const VALUE_HALF: f32 = 60.0;
}

/// Lines that are no part of a diagnostic.
pub mod loose {
    pub const VERDICT: f32 = 120.0;
    pub const EARLIER_VERDICT: f32 = 0.6;
    pub const ONE_OF_MANY_VERDICTS: f32 = 0.25;
    pub const MUST: f32 = 96.0;
    pub const REPEATED_MUST: f32 = 65.0;
    pub const SHOULD: f32 = 64.0;
    pub const MAY: f32 = 36.0;
    pub const OF_FAILED_STEP: f32 = 88.0;
    pub const FAILED_STEP_HALF: f32 = 12.0;
    pub const UNFINISHED: f32 = 92.0;
    pub const OUTLIER: f32 = 72.0;
    pub const RARE: f32 = 70.0;
    pub const RARE_HALF: f32 = 80.0;
    pub const NEAR_RARE_HALF: f32 = 5.0;
    pub const SIBLINGS_HALF: f32 = 8.0;
    pub const REPEATED_RARE: f32 = 0.5;
    pub const EXAMPLE: f32 = 42.0;
    /// Shares of a line that is not the first of its template.
    pub const ONE_OF_FEW: f32 = 0.9;
    pub const EARLY_REPEAT: f32 = 0.6;
    pub const LATE_REPEAT: f32 = 0.2;
    /// Shares of a guess: where a rule has found the errors, an odd line is unlikely to be the point.
    pub const GUESS_WHEN_KNOWN_AND_EXPLAINED: f32 = 0.45;
    pub const GUESS_WHEN_EXPLAINED: f32 = 0.6;
    pub const GUESS_WHEN_KNOWN: f32 = 0.7;
}

/// Lines by where they stand. A pair here is a share or value, and its half.
pub mod context {
    pub const ASKED_FOR: f32 = 0.9;
    pub const NEAR_IN_FAILURE: [f32; 2] = [0.72, 16.0];
    pub const NEAR_OTHERWISE: [f32; 2] = [0.62, 6.0];
    pub const NEAR_IN_FLOOD: f32 = 0.5;
    pub const PARAGRAPH: f32 = 0.75;
    pub const PARENT: f32 = 0.86;
    pub const PARENT_HALF: f32 = 40.0;
    pub const FAR_PARENT: f32 = 0.7;
    pub const HEAD_IN_SUCCESS: [f32; 2] = [58.0, 20.0];
    pub const HEAD_IN_FAILURE: [f32; 2] = [40.0, 20.0];
    pub const TAIL_IN_FAILURE: [f32; 2] = [76.0, 30.0];
    pub const TAIL_WHEN_KNOWN: [f32; 2] = [44.0, 6.0];
    pub const TAIL_OTHERWISE: [f32; 2] = [61.0, 20.0];
    /// The last line of a program that has no rule stands in for its verdict.
    pub const LAST_WORD: f32 = 102.0;
    pub const END_IN_FLOOD: f32 = 0.3;
    /// Above [`crate::rank::NEEDED`].
    pub const REQUESTED_END: [f32; 2] = [20.0, 10.0];
}

/// What was printed on purpose, and all else that may be needed.
pub mod purpose {
    pub const ECHO: f32 = 90.0;
    pub const AFTER_ECHO: f32 = 60.0;
    pub const SCREEN: [f32; 2] = [70.0, 200.0];
    pub const REPORT: [f32; 2] = [66.0, 100.0];
    /// Above [`crate::rank::USEFUL`], by the distance from a line that has a value of its own.
    pub const REMAINDER: [f32; 2] = [8.0, 4.0];
    pub const ROUTINE: [f32; 2] = [1.0, 4.0];
}

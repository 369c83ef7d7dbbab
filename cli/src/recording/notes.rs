//! The notes of a recording: one line for each mark that the shell passed.

/// The step of a mark that ends the line or a subshell.
pub const NO_STEP: usize = 0;

pub struct Note {
    /// How many bytes had been printed.
    pub offset: u64,
    /// The step that starts here, counted from one.
    pub step: usize,
    /// That of the step which ends here.
    pub status: i32,
    pub first_stage_status: Option<i32>,
}

/// `None` if a note is damaged, or if the output shrank between two of them.
pub fn parse(text: &str) -> Option<Vec<Note>> {
    let notes: Vec<Note> = text.split_inclusive('\n').map(parse_line).collect::<Option<_>>()?;
    notes.is_sorted_by_key(|note| note.offset).then_some(notes)
}

fn parse_line(line: &str) -> Option<Note> {
    // Zsh joins the statuses of a pipeline with whatever `IFS` starts with.
    let mut numbers = line.strip_suffix('\n')?.split(|letter: char| !letter.is_ascii_digit());
    Some(Note {
        offset: numbers.next()?.parse().ok()?,
        step: numbers.next()?.parse().ok()?,
        status: numbers.next()?.parse().ok()?,
        first_stage_status: numbers.next().and_then(|status| status.parse().ok()),
    })
}

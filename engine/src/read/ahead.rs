//! What can be known of a window's lines without those before them, and so on another thread.

use super::matcher::Body;
use super::sniffer::Sniffer;
use super::tone::Vocabulary;
use crate::text::lines::Window;
use crate::text::lines::terminal::SPELT_COLOUR;
use crate::text::template::Template;

#[derive(Default)]
pub struct Ahead<'s> {
    /// The rules that the window's text selects.
    pub sniffed: Vec<(usize, &'s str)>,
    pub spells_colour: bool,
    /// Each line's, provided that it has no prefix. Empty unless they were wanted.
    pub templates: Vec<Template>,
    /// Set by the reader if most lines had no prefix and were no noise, as the next ones may be too.
    pub wants_templates: bool,
}

impl<'s> Ahead<'s> {
    pub fn read(&mut self, window: &Window, sniffer: &'s Sniffer, vocabulary: &Vocabulary) {
        self.sniffed = sniffer.find(&window.text);
        self.spells_colour = memchr::memmem::find(&window.text, SPELT_COLOUR).is_some();
        let lines = (0..if self.wants_templates { window.line_count() } else { 0 }).map(|index| window.line(index));
        self.templates.clear();
        self.templates.extend(lines.map(|line| vocabulary.template(line, Body::new(line).indent)));
    }
}

//! Stores a result whole before it is cleared.

use squelch_engine::plan::Hint;
use squelch_engine::redact::redact;
use squelch_engine::{Size, Status};

use crate::call::compaction::Delivered;
use crate::call::settings::Settings;
use crate::call::{self, Storage};
use crate::evidence::{Caller, Content, Excerpt, Id, IdKind, Origin, Store};
use crate::system::spool::Spool;

const CLASS: &str = "cleared";

pub struct Keeper<'a> {
    settings: &'a Settings,
    store: Store,
    pub owner: Option<String>,
    caller: Caller,
}

pub struct Kept {
    pub id: Id,
    /// Redacted.
    pub text: String,
    pub hint: Hint,
}

impl<'a> Keeper<'a> {
    /// `None` if the model could not get a text back.
    pub fn new(settings: &'a Settings, storage: Storage) -> Option<Self> {
        let Storage::Evidence { owner, hint } = storage else { return None };
        let store = Store::of(&settings.context, IdKind::Evidence).ok()?;
        let caller = match hint {
            call::Hint::Shell => Caller::shell(&settings.context, &store, false),
            call::Hint::Tool => Caller::Tool,
            call::Hint::DeferredTool => Caller::DeferredTool,
        };
        Some(Self { settings, store, owner, caller })
    }

    /// `None` unless all of it is stored.
    pub fn keep(&self, subject: &str, status: Option<&Status>, original: &str) -> Option<Kept> {
        let masked = |text: &str| redact(self.settings.catalog(), text);
        let text =
            Some(masked(original)).filter(|text| (1..=self.store.record_limit()).contains(&(text.len() as u64)))?;
        let (mut spool, lines) = (Spool::default(), Size::of(text.as_bytes()).lines);
        spool.push(text.as_bytes()).ok()?;
        let origin = Origin { delivered: None, ..Origin::new(&masked, subject, CLASS, status, &Delivered::default()) };
        let content = Content::evidence(Excerpt::whole(spool, lines), origin, self.owner.as_deref()).ok()?;
        self.store.put(&content).ok()?;
        let command = self.caller.inspect(content.id.as_str(), 1, lines, None);
        let hint = Hint { is_partial: false, is_masked: text != original, offers_name: false, command };
        Some(Kept { id: content.id, text, hint })
    }

    /// In a small store, a later record may have pushed it out.
    pub fn still_has(&self, kept: &Kept) -> bool {
        self.store.has(&kept.id)
    }
}

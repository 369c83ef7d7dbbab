//! Counts lines or errors of the same kind, and notices the one whose value differs.

use rustc_hash::FxHashMap;

use crate::text::template::ZERO;

/// Kinds that are counted at once. Past this, those seen only once are forgotten.
const MAX_GROUPS: usize = 1 << 15;
/// Kinds whose values are followed too.
const MAX_FOLLOWED: usize = 1 << 11;
/// A slot that takes more values than this is an id or a measurement, and no value of it is special.
const MAX_VARIANTS: usize = 6;

#[derive(Default)]
pub struct Groups {
    groups: FxHashMap<u64, Group>,
    followed: usize,
}

#[derive(Default)]
pub struct Group {
    pub count: u64,
    /// The number of its latest line.
    pub last: u64,
    /// Its wording has no alarming word, so its further lines need not be read for one.
    pub is_calm: bool,
    slots: Box<[Slot]>,
}

#[derive(Clone, Default)]
struct Slot {
    variants: [Variant; MAX_VARIANTS],
    /// One more than `MAX_VARIANTS` once there were too many.
    used: usize,
    /// Zero and all other values: among measurements that all differ, nothing at all is still special.
    signs: [Variant; 2],
}

/// One value of a slot that takes few.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    hash: u32,
    pub count: u64,
    pub first: u64,
    pub last: u64,
}

impl Groups {
    /// Counts one more of a kind, and says whether it brought a value that may turn out to be special.
    pub fn add(&mut self, kind: u64, number: u64, values: &[u32]) -> (&mut Group, bool) {
        if self.groups.len() >= MAX_GROUPS {
            self.forget();
        }
        let group = self.groups.entry(kind).or_insert_with(|| {
            let followed = if self.followed < MAX_FOLLOWED { values.len() } else { 0 };
            self.followed += followed.min(1);
            Group { slots: vec![Slot::default(); followed].into(), ..Group::default() }
        });
        group.count += 1;
        group.last = number;
        let mut is_new = false;
        for (slot, &hash) in group.slots.iter_mut().zip(values) {
            is_new |= slot.add(hash, number);
        }
        (group, is_new)
    }

    pub fn get(&self, kind: u64) -> Option<&Group> {
        self.groups.get(&kind)
    }

    fn forget(&mut self) {
        let mut least = 2;
        while self.groups.len() > MAX_GROUPS / 2 {
            self.groups.retain(|_, group| group.count >= least);
            least *= 2;
        }
        self.followed = self.groups.values().filter(|group| !group.slots.is_empty()).count();
    }
}

impl Slot {
    fn told_apart(&self) -> &[Variant] {
        self.variants.get(..self.used).unwrap_or(&self.signs)
    }

    fn add(&mut self, hash: u32, number: u64) -> bool {
        let sign = &mut self.signs[usize::from(hash != ZERO)];
        (sign.count, sign.last) = (sign.count + 1, number);
        if sign.count == 1 {
            (sign.hash, sign.first) = (hash, number);
        }
        let is_first_zero = hash == ZERO && sign.count == 1;
        let Some(known) = self.variants.get_mut(..self.used) else { return is_first_zero };
        if let Some(variant) = known.iter_mut().find(|variant| variant.hash == hash) {
            variant.count += 1;
            variant.last = number;
            return false;
        }
        self.used += 1;
        let free = self.variants.get_mut(self.used - 1);
        free.map(|variant| *variant = Variant { hash, count: 1, first: number, last: number }).is_some()
            || is_first_zero
    }
}

impl Group {
    /// For each slot that took few values: the one that line `number` brought, and all of them.
    pub fn variants_from(&self, number: u64) -> impl Iterator<Item = (&Variant, &[Variant])> {
        self.slots.iter().filter_map(move |slot| {
            let all = slot.told_apart();
            Some((all.iter().find(|variant| variant.first == number)?, all))
        })
    }

    /// The slot and hash of each value that at most `most` lines have, where more than half have one other value.
    pub fn scarce_values(&self, most: u64) -> impl Iterator<Item = (usize, u32)> {
        self.slots.iter().enumerate().flat_map(move |(position, slot)| {
            let has_usual = |all: &&[Variant]| all.iter().any(|variant| variant.count > most.max(self.count / 2));
            let all = Some(slot.told_apart()).filter(has_usual).unwrap_or_default();
            let scarce = all.iter().filter(move |variant| (1..=most).contains(&variant.count));
            scarce.map(move |variant| (position, variant.hash))
        })
    }
}

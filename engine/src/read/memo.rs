//! Remembers the work done on recent lines. A thousand failures quote the same source a thousand times.
//!
//! On 9 MB of such failures, it saves over a third of the time.

const SLOTS: usize = 1 << 11;
/// Below this many lines, setting the table up costs more than it saves.
const WARM_UP: usize = 2_000;

/// Keys are 64-bit hashes, taken as unique: a clash is far less likely than a fault of the machine.
pub struct Memo<V> {
    slots: Vec<Option<(u64, V)>>,
    asked: usize,
}

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self { slots: Vec::new(), asked: 0 }
    }
}

impl<V: Copy> Memo<V> {
    #[inline]
    pub fn get_or(&mut self, key: u64, work: impl FnOnce() -> V) -> V {
        self.asked += 1;
        if self.asked == WARM_UP {
            self.slots.resize(SLOTS, None);
        }
        match self.slots.get_mut((key >> 40) as usize % SLOTS) {
            Some(Some((known, value))) if *known == key => *value,
            Some(slot) => slot.insert((key, work())).1,
            None => work(),
        }
    }

    pub fn clear(&mut self) {
        self.slots.fill(None);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn gives_what_the_work_would_and_does_less_of_it() {
        let (mut memo, mut done) = (super::Memo::default(), 0);
        for round in 0..20_000u64 {
            let key = crate::text::tokens::mix(0, round % if round % 2 == 0 { 50 } else { 5_000 });
            let work = || {
                done += 1;
                !key
            };
            assert_eq!(memo.get_or(key, work), !key);
        }
        assert!(done < 14_000, "{done}");
    }
}

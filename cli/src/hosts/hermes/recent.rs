//! A small shared map that forgets its oldest entries.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Recent<K, V, const CAPACITY: usize>(Mutex<VecDeque<(K, V)>>);

impl<K, V, const CAPACITY: usize> Default for Recent<K, V, CAPACITY> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone, const CAPACITY: usize> Recent<K, V, CAPACITY> {
    pub fn insert(&self, key: K, value: V) {
        let mut entries = self.entries();
        entries.retain(|(other, _)| *other != key);
        if entries.len() == CAPACITY {
            entries.pop_front();
        }
        entries.push_back((key, value));
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.entries().iter().find(|(other, _)| other == key).map(|(_, value)| value.clone())
    }

    pub fn remove(&self, key: &K) -> Option<V> {
        let mut entries = self.entries();
        let index = entries.iter().position(|(other, _)| other == key)?;
        entries.remove(index).map(|(_, value)| value)
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<(K, V)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn only_the_oldest_entry_goes_when_it_is_full() {
        let recent = Recent::<u8, u8, 2>::default();
        for (key, value) in [(1, 10), (2, 20), (1, 11), (3, 30)] {
            recent.insert(key, value);
        }
        assert_eq!([1, 2, 3].map(|key| recent.get(&key)), [Some(11), None, Some(30)]);
    }
}

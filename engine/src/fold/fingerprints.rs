//! Stands for lines without holding their text.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const DIGITS: usize = 16;

/// FNV-1a, whose values are stored and so must never change.
pub fn fingerprint(line: &str) -> u64 {
    line.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// The fingerprint of two lines in a row.
pub fn pair(lines: &[u64]) -> u64 {
    lines[0].rotate_left(23) ^ lines[1]
}

/// Stored as one string of hexadecimal digits, which is read several times as fast as a list of numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprints(pub Vec<u64>);

impl Serialize for Fingerprints {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut text = vec![0; self.0.len() * DIGITS];
        for (digits, value) in text.as_chunks_mut::<DIGITS>().0.iter_mut().zip(&self.0) {
            *digits =
                std::array::from_fn(|place| b"0123456789abcdef"[(value >> (4 * (DIGITS - 1 - place))) as usize & 15]);
        }
        serializer.serialize_str(std::str::from_utf8(&text).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Fingerprints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (values, rest) = text.as_bytes().as_chunks::<DIGITS>();
        if !rest.is_empty() || !text.bytes().fold(true, |all, byte| all & byte.is_ascii_hexdigit()) {
            return Err(D::Error::custom("a fingerprint is 16 hexadecimal digits"));
        }
        // `from_str_radix` took a quarter of the time of a call that folds.
        let add = |value: u64, digit: &u8| value << 4 | u64::from((digit & 15) + 9 * (digit >> 6));
        Ok(Self(values.iter().map(|digits| digits.iter().fold(0, add)).collect()))
    }
}

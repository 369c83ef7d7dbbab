//! UTF-16 that nobody decoded. Read as bytes, its lines would match no rule and be cut through their characters.

/// Fewer units or line ends than this say nothing.
const MIN_UNITS: usize = 8;

/// Whether the NULs in `opening` stand where UTF-16 has them. Stray ones, and runs of them, do not.
pub fn is_utf16(opening: &[u8]) -> bool {
    if memchr::memchr(0, opening).is_none() {
        return false;
    }
    let (units, _) = opening.as_chunks::<2>();
    let line_ends = memchr::memchr_iter(b'\n', opening).count();
    [u16::from_le_bytes, u16::from_be_bytes].into_iter().any(|decode| {
        let latin = units.iter().filter(|&&unit| (1..=0xff).contains(&decode(unit))).count();
        // In other scripts little more than the line ends has a NUL.
        let wide_ends = units.iter().filter(|&&unit| decode(unit) == u16::from(b'\n')).count();
        (latin >= MIN_UNITS && latin * 3 > units.len()) || (wide_ends >= MIN_UNITS && wide_ends * 3 > line_ends * 2)
    })
}

//! Numbers from text, eight digits at a time. Logs hold billions, and a loop over digits costs a
//! mispredicted branch for each number.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Up to eight bytes as a little-endian word, padded with zeros.
#[inline(always)]
pub fn word(bytes: &[u8]) -> u64 {
    if let Some(eight) = bytes.first_chunk() {
        return u64::from_le_bytes(*eight);
    }
    // Two loads that overlap in the middle need no loop.
    let length = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
        (Some(low), Some(high), _) => {
            u64::from(u32::from_le_bytes(*low))
                | u64::from(u32::from_le_bytes(*high)) << (8 * (length - 4))
        }
        (.., []) => 0,
        _ => [0, length / 2, length - 1]
            .iter()
            .fold(0, |word, at| word | u64::from(bytes[*at]) << (8 * at)),
    }
}

/// The value of one to eight digits.
#[inline(always)]
fn eight_digits(bytes: &[u8]) -> Option<u64> {
    let digits = (word(bytes) ^ ZEROS) << (8 * (8 - bytes.len()));
    // Adding 0x76 sets the top bit of any byte above 9.
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

#[inline(always)]
fn whole_bytes(bytes: &[u8]) -> Option<u64> {
    match bytes.len() {
        1..=8 => eight_digits(bytes),
        length @ 9..=16 => Some(
            eight_digits(&bytes[..length - 8])? * 100_000_000 + eight_digits(&bytes[length - 8..])?,
        ),
        _ => None,
    }
}

/// A whole number of up to 16 plain digits.
#[inline(always)]
pub fn whole(text: &str) -> Option<u64> {
    whole_bytes(text.as_bytes())
}

/// A non-negative finite number.
#[inline]
pub fn decimal(text: &str) -> Option<f64> {
    let quick = match text.as_bytes() {
        // Grid Engine and LSF print nearly everything with C's `%f`.
        [units @ .., b'.', _, _, _, _, _, _] => whole_bytes(units)
            .zip(eight_digits(&text.as_bytes()[units.len() + 1..]))
            .map(|(units, millionths)| units as i64 as f64 + millionths as i64 as f64 / 1e6),
        bytes => whole_bytes(bytes).map(|units| units as i64 as f64),
    };
    quick.or_else(|| any_spelling(text))
}

#[inline(never)]
fn any_spelling(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_match_the_standard_parser() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50_000 {
            let mut text: String = (0..random.usize(..=16)).map(|_| random.digit(10)).collect();
            if random.bool() {
                text.insert(
                    random.usize(..=text.len()),
                    random.choice(['.', '.', '/', ':', ' ', 'é', '\0']).unwrap(),
                );
            }
            assert_eq!(whole(&text), text.parse().ok(), "{text:?}");
            match (decimal(&text), text.parse::<f64>().ok()) {
                (Some(ours), Some(exact)) => {
                    assert!((ours - exact).abs() <= exact * 1e-15, "{text}")
                }
                (ours, exact) => assert_eq!(ours, exact, "{text:?}"),
            }
        }
        assert_eq!(["-1", "nan", "inf", "1e999"].map(decimal), [None; 4]);
    }
}

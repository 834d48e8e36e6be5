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
    value_of((word(bytes) ^ ZEROS) << (8 * (8 - bytes.len())))
}

/// The value of the last one to eight digits of eight bytes.
#[inline(always)]
fn last_digits(bytes: [u8; 8], count: usize) -> Option<u64> {
    value_of((u64::from_le_bytes(bytes) ^ ZEROS) & u64::MAX << (8 * (8 - count)))
}

/// `digits` has a digit's value in each byte.
#[inline(always)]
fn value_of(digits: u64) -> Option<u64> {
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

/// [`whole`] of the last `length` bytes. Reading what stands before them spares a branch for each
/// length.
#[inline(always)]
pub fn whole_at_end(bytes: &[u8], length: usize) -> Option<u64> {
    if let (1, Some(digit)) = (length, bytes.last()) {
        return digit.is_ascii_digit().then(|| u64::from(digit ^ b'0'));
    }
    let Some((before, last)) = bytes.split_last_chunk() else {
        return whole_at_start(bytes, length);
    };
    match (length, before.last_chunk()) {
        (1..=8, _) => last_digits(*last, length),
        (9..=16, Some(high)) => {
            Some(last_digits(*high, length - 8)? * 100_000_000 + last_digits(*last, 8)?)
        }
        _ => whole_at_start(bytes, length),
    }
}

#[inline(never)]
fn whole_at_start(bytes: &[u8], length: usize) -> Option<u64> {
    whole_bytes(bytes.get(bytes.len().checked_sub(length)?..)?)
}

/// [`decimal`] of the last `length` bytes.
#[inline(always)]
pub fn decimal_at_end(bytes: &[u8], length: usize) -> Option<f64> {
    let quick = match bytes.last_chunk::<8>() {
        _ if length == 0 => return None,
        // Grid Engine and LSF print nearly everything with C's `%f`.
        Some(last @ [_, b'.', ..]) if length > 7 => {
            let units = whole_at_end(&bytes[..bytes.len() - 7], length - 7);
            let units = units.map(|units| units as i64 as f64);
            match (u64::from_le_bytes(*last) ^ ZEROS) >> 16 {
                0 => units,
                _ => units
                    .zip(last_digits(*last, 6))
                    .map(|(units, millionths)| units + millionths as i64 as f64 / 1e6),
            }
        }
        _ => whole_at_end(bytes, length).map(|units| units as i64 as f64),
    };
    quick.or_else(|| any_spelling(bytes.get(bytes.len().checked_sub(length)?..)?))
}

/// A non-negative finite number.
#[inline]
pub fn decimal(text: &str) -> Option<f64> {
    match whole(text) {
        Some(units) => Some(units as i64 as f64),
        None => decimal_at_end(text.as_bytes(), text.len()),
    }
}

#[inline(never)]
fn any_spelling(bytes: &[u8]) -> Option<f64> {
    let number: f64 = str::from_utf8(bytes).ok()?.parse().ok()?;
    (number.is_finite() && number >= 0.0).then_some(number)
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
            let in_a_line = format!("{}{text}", &"9.:12345678901234"[..random.usize(..17)]);
            assert_eq!(whole_at_end(in_a_line.as_bytes(), text.len()), whole(&text), "{in_a_line}");
            assert_eq!(
                decimal_at_end(in_a_line.as_bytes(), text.len()),
                decimal(&text),
                "{in_a_line}"
            );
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

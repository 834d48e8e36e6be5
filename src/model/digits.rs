//! Numbers from text, many digits at a time. Logs hold billions, and a loop over digits costs a
//! mispredicted branch for each number.

use wide::bytemuck::cast;
use wide::{i16x8, i32x8, u8x16, u16x8};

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
        _ => {
            let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
            placed(0) | placed(length / 2) | placed(length - 1)
        }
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

/// [`whole`] of the last `length` bytes. Reading what stands before them spares a branch for each
/// length.
#[inline(always)]
pub fn whole_at_end(bytes: &[u8], length: usize) -> Option<u64> {
    match bytes.last_chunk() {
        Some(window) if (1..=16).contains(&length) => sixteen_digits(window, length, &WHOLE),
        _ => whole_at_start(bytes, length),
    }
}

/// How sixteen bytes are read as one number, whose point, if any, is left out.
struct Layout {
    /// Each byte at its least.
    zeros: [u8; 16],
    /// Sets the top bit of a byte that is too far above that.
    margins: [u8; 16],
    /// What each two bytes are worth among their four, and each four among their eight.
    pairs: [i16; 8],
    fours: [i16; 8],
    /// What the first eight are worth.
    eight: u64,
}

const WHOLE: Layout = Layout {
    zeros: [b'0'; 16],
    margins: [0x76; 16],
    pairs: [100, 1, 100, 1, 100, 1, 100, 1],
    fours: [10_000, 1, 10_000, 1, 0, 0, 0, 0],
    eight: 100_000_000,
};
/// `000000000.000000`
const MILLIONTHS: Layout = Layout { pairs: [100, 1, 100, 1, 10, 1, 100, 1], ..with_point_at(9) };
/// `000000000000.000`
const THOUSANDTHS: Layout = Layout { fours: [10_000, 1, 1000, 1, 0, 0, 0, 0], ..with_point_at(12) };

/// The point counts as a digit that can only be 0.
const fn with_point_at(place: usize) -> Layout {
    let mut layout = Layout { eight: WHOLE.eight / 10, ..WHOLE };
    (layout.zeros[place], layout.margins[place]) = (b'.', 0x7f);
    layout
}

/// The value of the last `length` bytes of the window.
#[inline(always)]
fn sixteen_digits(window: &[u8; 16], length: usize, layout: &Layout) -> Option<u64> {
    const KEEP_THE_END: &[u8] = [[0; 16], [0xff; 16]].as_flattened();
    let wanted = u8x16::from_array(*KEEP_THE_END[length..].first_chunk()?);
    let digits = (u8x16::from_array(*window) ^ u8x16::from_array(layout.zeros)) & wanted;
    if digits.saturating_add(u8x16::from_array(layout.margins)).to_bitmask() != 0 {
        return None;
    }

    let pairs: u16x8 = (cast::<_, u16x8>(digits) * u16x8::splat(10 << 8 | 1)) >> 8;
    let fours = cast::<_, i16x8>(pairs).dot(cast(layout.pairs));
    let fours = i16x8::from_i32x8_saturate(cast::<_, i32x8>([fours, fours]));
    let [high, low, ..] = cast::<_, [u32; 4]>(fours.dot(cast(layout.fours)));
    Some(u64::from(high) * layout.eight + u64::from(low))
}

#[cold]
#[inline(never)]
fn whole_at_start(bytes: &[u8], length: usize) -> Option<u64> {
    whole_bytes(bytes.get(bytes.len().checked_sub(length)?..)?)
}

/// [`decimal`] of the last `length` bytes.
#[inline(always)]
pub fn decimal_at_end(bytes: &[u8], length: usize) -> Option<f64> {
    match plain_decimal(bytes, length) {
        Some(number) => Some(number),
        None if length == 0 => None,
        None => any_spelling(bytes, length),
    }
}

/// Grid Engine and LSF print nearly everything with C's `%f`, `%.3f` or `%d`.
#[inline(always)]
fn plain_decimal(bytes: &[u8], length: usize) -> Option<f64> {
    let window = bytes.last_chunk::<16>()?;
    match (length, window[9], window[12]) {
        (7..=16, b'.', _) => Some(float(sixteen_digits(window, length, &MILLIONTHS)?) / 1e6),
        (4..=16, _, b'.') => Some(float(sixteen_digits(window, length, &THOUSANDTHS)?) / 1e3),
        (1..=16, ..) => sixteen_digits(window, length, &WHOLE).map(float),
        (0, ..) => None,
        _ => whole_at_end(bytes.strip_suffix(b".000000")?, length - 7).map(float),
    }
}

/// Going through `i64` is one instruction.
#[inline(always)]
fn float(number: u64) -> f64 {
    number as i64 as f64
}

/// A non-negative finite number.
#[inline]
pub fn decimal(text: &str) -> Option<f64> {
    match whole(text) {
        Some(units) => Some(float(units)),
        None => decimal_at_end(text.as_bytes(), text.len()),
    }
}

#[cold]
#[inline(never)]
fn any_spelling(bytes: &[u8], length: usize) -> Option<f64> {
    let bytes = bytes.get(bytes.len().checked_sub(length)?..)?;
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
            let mut text: String = (0..random.usize(..=18)).map(|_| random.digit(10)).collect();
            if random.bool() {
                text.insert(
                    random.usize(..=text.len()),
                    random.choice(['.', '.', '/', ':', ' ', 'é', '\0']).unwrap(),
                );
            }
            if random.u8(..8) == 0 {
                text += ".000000";
            }
            assert_eq!(whole(&text), text.parse().ok().filter(|_| text.len() <= 16), "{text:?}");
            let in_a_line = format!("{}{text}", &"9.:12345678901234"[..random.usize(..17)]);
            assert_eq!(whole_at_end(in_a_line.as_bytes(), text.len()), whole(&text), "{in_a_line}");
            assert_eq!(
                decimal_at_end(in_a_line.as_bytes(), text.len()),
                decimal(&text),
                "{in_a_line}"
            );
            assert_eq!(decimal(&text), text.parse().ok(), "{text:?}");
        }
        assert_eq!(["-1", "nan", "inf", "1e999"].map(decimal), [None; 4]);
    }
}

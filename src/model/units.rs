//! Sizes and durations.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

/// An amount of memory or disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Bytes(pub u64);

impl Bytes {
    pub const MIB: Self = Self(1 << 20);
    pub const GIB: Self = Self(1 << 30);
    /// One exbibyte. Anything larger is a wrapped counter, not a measurement.
    const LARGEST: f64 = (1u64 << 60) as f64;

    /// `None` for a negative or absurd amount.
    pub fn checked(bytes: f64) -> Option<Self> {
        (0.0..=Self::LARGEST).contains(&bytes).then_some(Self((bytes + 0.5) as i64 as u64))
    }

    /// Reads `512M`, `1.5g`, `30gb`, `4GiB` or `2kw`, in powers of 1024. `bare` is the unit of a
    /// number with no suffix.
    #[inline]
    pub fn parse(text: &str, bare: Self) -> Option<Self> {
        // As accounting writes nearly every peak.
        if let [number @ .., b'K'] | [number @ .., b'k', b'b'] = text.as_bytes()
            && let Some(kib @ ..0x100_0000_0000) =
                text.get(..number.len()).and_then(super::text::whole)
        {
            return Some(Self(kib << 10));
        }
        let letters = text.bytes().rev().take_while(u8::is_ascii_alphabetic).count();
        let (number, suffix) = text.split_at(text.len() - letters);
        let unit = match suffix.as_bytes() {
            [] => bare.0,
            [b'b' | b'B'] => 1,
            [b'w' | b'W'] => 8,
            [prefix, rest @ ..] => {
                let power = b"kmgtp".iter().position(|p| *p == prefix.to_ascii_lowercase())?;
                let word = match rest {
                    [] | [b'b' | b'B'] | [b'i', b'B'] => 1,
                    [b'w' | b'W'] => 8,
                    _ => return None,
                };
                word << (10 * (power + 1))
            }
        };
        Self::checked(super::text::decimal(number.trim_ascii_end())? * unit as f64)
    }

    pub fn gib(self) -> f64 {
        self.0 as i64 as f64 / Self::GIB.0 as f64
    }

    pub fn times(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor).ceil().min(Self::LARGEST) as u64)
    }

    /// Schedulers write 0 for "never sampled" and for "nothing reserved".
    pub fn nonzero(self) -> Option<Self> {
        (self.0 > 0).then_some(self)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = (self.0.max(1).ilog2() / 10) as usize;
        let value = self.0 as f64 / (1u64 << (10 * power)) as f64;
        let number = format!("{value:.*}", usize::from(value < 100.0));
        f.pad(&format!("{} {}", number.trim_end_matches(".0"), UNITS[power]))
    }
}

impl FromStr for Bytes {
    type Err = String;

    /// A setting needs its unit: a bare 4 could mean anything.
    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, Self(0))
            .and_then(Self::nonzero)
            .ok_or_else(|| format!("`{text}` is not a size; write one such as \"4G\" or \"512M\""))
    }
}

impl Bytes {
    /// For `deserialize_with` on settings, which are written as text.
    pub fn setting<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        String::deserialize(input)?.parse().map(Some).map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        u64::deserialize(input).map(Self)
    }
}

/// A length of time.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Seconds(pub u32);

impl Seconds {
    pub const MINUTE: Self = Self(60);
    pub const HOUR: Self = Self(3600);
    /// Ten years. No job runs longer, so a larger figure is a wrapped counter.
    const LONGEST: f64 = 3650.0 * 86_400.0;

    /// `None` for a negative or absurd length.
    pub fn checked(seconds: f64) -> Option<Self> {
        (0.0..=Self::LONGEST).contains(&seconds).then_some(Self((seconds + 0.5) as u32))
    }

    pub fn hours(self) -> f64 {
        f64::from(self.0) / 3600.0
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.0)
    }

    pub fn times(self, factor: f64) -> Self {
        Self((self.as_f64() * factor).ceil().min(Self::LONGEST) as u32)
    }

    /// As a time limit: up to a quarter of an hour, or past four hours to a whole one.
    pub fn rounded_up(self) -> Self {
        let step = if self.0 > 4 * Self::HOUR.0 { Self::HOUR.0 } else { 900 };
        Self(self.0.max(1).div_ceil(step).saturating_mul(step))
    }

    pub fn duration(self) -> std::time::Duration {
        std::time::Duration::from_secs(self.0.into())
    }

    /// For `deserialize_with` on settings, which are written as text such as `"10m"`.
    pub fn setting<'de, D: Deserializer<'de>, T: From<Self>>(input: D) -> Result<T, D::Error> {
        let text = String::deserialize(input)?;
        text.parse::<Self>().map(T::from).map_err(de::Error::custom)
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |large: u32, large_unit: &str, small: u32, small_unit: &str| match small {
            0 => format!("{large} {large_unit}"),
            _ => format!("{large} {large_unit} {small} {small_unit}"),
        };
        let s = self.0;
        f.pad(&match s {
            0..120 => format!("{s} s"),
            120..3600 => format!("{} min", s / 60),
            3600..172_800 => pair(s / 3600, "h", s % 3600 / 60, "min"),
            _ => pair(s / 86_400, "d", s % 86_400 / 3600, "h"),
        })
    }
}

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        humantime::parse_duration(text)
            .ok()
            .and_then(|length| Self::checked(length.as_secs_f64()))
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a length of time; write one such as \"60s\", \"10m\" or \"5d\""
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_in_every_spelling() {
        for (text, bytes) in [
            ("62.50G", 67_108_864_000),
            ("30GB", 32_212_254_720),
            ("1993mb", 2_089_811_968),
            ("30b", 30),
            ("2kw", 16_384),
            ("4 GiB", 4_294_967_296),
            ("7", 7168),
        ] {
            assert_eq!(Bytes::parse(text, Bytes(1024)), Some(Bytes(bytes)), "{text}");
        }
        for text in ["", "G", "-4G", "4X", "1.2.3M", "18446744073709551615K", "16?"] {
            assert_eq!(Bytes::parse(text, Bytes(1)), None, "{text}");
        }
    }

    #[test]
    fn a_size_setting_needs_its_unit() {
        assert!("4".parse::<Bytes>().is_err());
        assert_eq!("4G".parse(), Ok(Bytes(4 << 30)));
    }

    #[test]
    fn amounts_read_naturally() {
        assert_eq!(Bytes(1536 << 20).to_string(), "1.5 GiB");
        assert_eq!(Bytes(250 << 30).to_string(), "250 GiB");
        assert_eq!(Seconds(5400).to_string(), "1 h 30 min");
        assert_eq!(Seconds(7 * 86_400).to_string(), "7 d");
    }
}

//! Parts of GPUs: shards, MPS shares and MIG slices.

use serde::{Deserialize, Serialize};

/// A GPU with a lower average was idle. A program that only opens one leaves a trace of use.
pub const IDLE_PERCENT: f64 = 0.5;
/// A GPU of which this part was used is not an idle one.
pub const PLAINLY_BUSY: f64 = 0.2;

/// What a job holds, or its nodes have, of GPUs that several jobs run on at once.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct GpuParts {
    pub shards: u32,
    pub mps: u32,
}

impl GpuParts {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.shards == 0 && self.mps == 0
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            shards: self.shards.saturating_add(other.shards),
            mps: self.mps.saturating_add(other.mps),
        }
    }

    /// Its part of `all`. `None` if that has none of its kind.
    pub fn part_of(self, all: Self) -> Option<f64> {
        let (held, there) =
            if self.shards > 0 { (self.shards, all.shards) } else { (self.mps, all.mps) };
        (there > 0).then(|| (f64::from(held) / f64::from(there)).min(1.0))
    }
}

/// The part of a card that a MIG slice such as `a100_3g.40gb` is. `None` for any other model.
#[inline]
pub fn slice_part(model: &str) -> Option<f64> {
    let is_a_profile =
        |bytes: &&[u8]| matches!(bytes, [b'1'..=b'7', b'g', b'.' | b'_', b'0'..=b'9']);
    let profile = model.as_bytes().windows(4).find(is_a_profile)?;
    let of_a_card = if model.contains("a30") { 4.0 } else { 7.0 };
    Some((f64::from(profile[0] - b'0') / of_a_card).min(1.0))
}

/// The cards that these models and counts are, with any card that is only partly cut up.
pub fn cards<'m>(devices: impl IntoIterator<Item = (&'m str, u32)>) -> u32 {
    let part = |(model, count): (&str, u32)| slice_part(model).unwrap_or(1.0) * f64::from(count);
    (devices.into_iter().map(part).sum::<f64>() - 1e-9).ceil() as u32
}

#[test]
fn slices_add_up_to_cards() {
    assert_eq!(cards([("a100", 3), ("a100_1g.10gb", 7)]), 4);
    assert_eq!(cards([("3g.40gb", 8)]), 4);
    assert_eq!(cards([("nvidia_a30_1g.6gb", 8)]), 2);
    assert_eq!(cards([("a100_80g", 2), ("rtx_8g", 1), ("", 1)]), 4);
}

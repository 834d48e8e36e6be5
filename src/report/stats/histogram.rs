//! Percentiles without keeping every value.

/// Each doubling is cut into 2^5 buckets, so a percentile is within 2% and exact below 64.
const PRECISION: u32 = 5;

#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// Each bucket in use, by its lowest value, with its count.
    buckets: Vec<(u32, u32)>,
    count: u64,
    sum: u64,
    smallest: u32,
    largest: u32,
}

fn width(value: u32) -> u32 {
    1 << value.max(1).ilog2().saturating_sub(PRECISION)
}

impl Histogram {
    pub fn add(&mut self, value: u32) {
        let lowest = value & !(width(value) - 1);
        match self.buckets.binary_search_by_key(&lowest, |(lowest, _)| *lowest) {
            Ok(at) => self.buckets[at].1 = self.buckets[at].1.saturating_add(1),
            Err(at) => self.buckets.insert(at, (lowest, 1)),
        }
        self.smallest = if self.count == 0 { value } else { self.smallest.min(value) };
        self.largest = self.largest.max(value);
        self.count += 1;
        self.sum += u64::from(value);
    }

    pub fn mean(&self) -> Option<f64> {
        crate::model::text::ratio(self.sum as f64, self.count as f64)
    }

    pub fn largest(&self) -> Option<u32> {
        (self.count > 0).then_some(self.largest)
    }

    /// The smallest value that `percent` of all are at or below.
    pub fn percentile(&self, percent: u64) -> Option<u32> {
        let (rank, mut passed) = ((self.count * percent).div_ceil(100), 0);
        let (lowest, _) = self.buckets.iter().find(|(_, count)| {
            passed += u64::from(*count);
            passed >= rank
        })?;
        Some((lowest + width(*lowest) / 2).clamp(self.smallest, self.largest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_two_percent_of_a_sorted_list() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut values: Vec<u32> =
            (0..5000).map(|_| 2f64.powf(random.f64() * 22.0) as u32).collect();
        let mut histogram = Histogram::default();
        values.iter().for_each(|value| histogram.add(*value));
        values.sort_unstable();
        for percent in [10, 50, 90, 99] {
            let (exact, found) =
                (values[50 * percent - 1], histogram.percentile(percent as u64).unwrap());
            assert!(f64::from(exact.abs_diff(found)) <= f64::from(exact) * 0.02, "{exact} {found}");
        }
    }
}

//! Amounts of memory that read well as they are written.

use crate::model::{Bytes, Request};

/// Rounds a total so that the figure written for it has two significant digits, unless it is whole
/// GiB or, if small, whole quarters.
fn round_with(round: fn(f64) -> f64, total: Bytes, request: &Request) -> Bytes {
    let parts = f64::from(request.memory_parts());
    let each = (total.0 as f64 / parts).max(1.0);
    let gib = Bytes::GIB.0 as f64;
    let round_step = if each < 8.0 * gib { gib / 4.0 } else { gib };
    if (each / round_step).fract() == 0.0 {
        return total;
    }

    let units = [Bytes::GIB, Bytes::MIB].map(|unit| unit.0 as f64);
    let unit = units.into_iter().find(|unit| each >= 8.0 * unit).unwrap_or(1024.0);
    let step = unit * 10f64.powf(((each / unit).log10().floor() - 1.0).max(0.0));
    Bytes((round(each / step) * step * parts) as u64)
}

pub fn round_up(total: Bytes, request: &Request) -> Bytes {
    round_with(f64::ceil, total, request)
}

pub fn round_down(total: Bytes, request: &Request) -> Bytes {
    round_with(f64::floor, total, request)
}

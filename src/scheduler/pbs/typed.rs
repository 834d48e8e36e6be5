//! What a record quotes of a request, for advice to write again.
//!
//! It is kept as the chunks, and then any of the other items, with blanks between them.

use compact_str::{CompactString, format_compact};

use crate::model::text::whole;
use crate::model::{Bytes, Seconds};

#[derive(Clone, Copy, Default)]
pub struct Typed<'a> {
    /// The value of `select`, or of `nodes`.
    pub chunks: &'a str,
    /// Such as `scatter:excl`.
    pub place: &'a str,
    /// The site's word for a GPU, if it is not the usual one.
    pub gpu_name: Option<&'a str>,
    /// The range in which the scheduler is to choose the time limit.
    pub min_walltime: Option<Seconds>,
    pub max_walltime: Option<Seconds>,
    /// Torque's limit on address space, beside `mem`.
    pub vmem: Option<Bytes>,
}

impl<'a> Typed<'a> {
    pub fn of(kept: &'a str) -> Self {
        let mut words = kept.split(' ');
        let mut typed = Self { chunks: words.next().unwrap_or_default(), ..Self::default() };
        for (name, value) in words.filter_map(|word| word.split_once('=')) {
            match name {
                "place" => typed.place = value,
                "gpu" => typed.gpu_name = Some(value),
                "min" => typed.min_walltime = value.parse().ok().map(Seconds),
                "max" => typed.max_walltime = value.parse().ok().map(Seconds),
                "vmem" => typed.vmem = whole(value).map(Bytes),
                _ => {}
            }
        }
        typed
    }

    pub fn to_keep(self) -> CompactString {
        // A value with a blank in it is not plain, and so is never written again.
        let mut kept = CompactString::from(self.chunks.replace(' ', "?"));
        let place = Some(self.place).filter(|place| !place.is_empty());
        kept.extend(place.map(|place| format_compact!(" place={}", place.replace(' ', "?"))));
        kept.extend(self.gpu_name.map(|name| format_compact!(" gpu={name}")));
        kept.extend(self.min_walltime.map(|time| format_compact!(" min={}", time.0)));
        kept.extend(self.max_walltime.map(|time| format_compact!(" max={}", time.0)));
        kept.extend(self.vmem.map(|size| format_compact!(" vmem={}", size.0)));
        kept
    }
}

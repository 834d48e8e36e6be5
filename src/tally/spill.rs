//! Holds groups on disk while a long log is read. The file has no name, so nobody else can open it
//! and nothing is left behind.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FAULT: &str =
    "cannot use a temporary file for this long log; set TMPDIR to a folder with room";

/// Where the latest of a series of values is in the file. Each is stored with the place of the one
/// before it, so a long series takes no more memory than a short one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spilled {
    offset: u64,
    length: usize,
}

#[derive(Default)]
pub struct Spill {
    file: Option<BufWriter<File>>,
    length: u64,
    scratch: Vec<u8>,
}

impl Spill {
    pub fn append(&mut self, series: Option<Spilled>, value: &impl Serialize) -> Result<Spilled> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                none.insert(BufWriter::with_capacity(1 << 16, tempfile::tempfile().context(FAULT)?))
            }
        };
        self.scratch.clear();
        self.scratch = postcard::to_extend(&(series, value), std::mem::take(&mut self.scratch))?;
        file.write_all(&self.scratch).context(FAULT)?;

        let place = Spilled { offset: self.length, length: self.scratch.len() };
        self.length += place.length as u64;
        Ok(place)
    }

    /// Makes what was written readable.
    pub fn flush(&mut self) -> Result<()> {
        self.scratch = Vec::new();
        self.file.as_mut().map_or(Ok(()), Write::flush).context(FAULT)
    }

    /// A series of values, the latest first.
    pub fn read<T: DeserializeOwned>(&self, mut series: Option<Spilled>) -> Result<Vec<T>> {
        let (mut values, mut bytes) = (Vec::new(), Vec::new());
        while let Some(place) = series {
            bytes.resize(place.length, 0);
            let file = self.file.as_ref().context(FAULT)?;
            file.get_ref().read_exact_at(&mut bytes, place.offset).context(FAULT)?;

            let (earlier, value) = postcard::from_bytes(&bytes)?;
            values.push(value);
            series = earlier;
        }
        Ok(values)
    }
}

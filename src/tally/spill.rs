//! Holds groups on disk while a long log is read. The file has no name, so nobody else can open it
//! and nothing is left behind.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

const FAULT: &str =
    "cannot use a temporary file for this long log; set TMPDIR to a folder with room";

/// Where one value is in the file.
#[derive(Clone, Copy)]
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
    pub fn write(&mut self, value: &impl Serialize) -> Result<Spilled> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                none.insert(BufWriter::with_capacity(1 << 16, tempfile::tempfile().context(FAULT)?))
            }
        };
        self.scratch.clear();
        self.scratch = postcard::to_extend(value, std::mem::take(&mut self.scratch))?;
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

    pub fn read<T: DeserializeOwned>(&self, place: Spilled) -> Result<T> {
        let mut bytes = vec![0; place.length];
        let file = self.file.as_ref().context(FAULT)?;
        file.get_ref().read_exact_at(&mut bytes, place.offset).context(FAULT)?;
        Ok(postcard::from_bytes(&bytes)?)
    }
}

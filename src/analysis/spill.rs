//! Holds users' added-up weeks on disk while a long log is read. The file has no name, so nobody
//! else can open it and nothing is left behind.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};

use crate::audit::Families;

const FAULT: &str =
    "cannot use a temporary file for this long log; set TMPDIR to a folder with room";

#[derive(Default)]
pub struct Spill {
    file: Option<File>,
    length: u64,
    /// By user number: the offset and length of each of their parts.
    parts: Vec<Vec<(u64, u32)>>,
}

impl Spill {
    /// Takes each user's weeks, by user number.
    pub fn write(&mut self, users: impl Iterator<Item = Vec<Families>>) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(tempfile::tempfile().context(FAULT)?),
        };
        let (mut out, mut bytes) = (BufWriter::with_capacity(1 << 16, file), Vec::new());
        for (user, weeks) in users.enumerate().filter(|(_, weeks)| !weeks.is_empty()) {
            bytes.clear();
            bytes = postcard::to_extend(&weeks, bytes)?;
            out.write_all(&bytes).context(FAULT)?;
            self.parts.resize_with(self.parts.len().max(user + 1), Vec::new);
            self.parts[user].push((self.length, bytes.len().try_into()?));
            self.length += bytes.len() as u64;
        }
        out.flush().context(FAULT)
    }

    pub fn read(&self, user: usize, take: &mut impl FnMut(Families)) -> Result<()> {
        let Some((file, parts)) = self.file.as_ref().zip(self.parts.get(user)) else {
            return Ok(());
        };
        let mut bytes = Vec::new();
        for &(offset, length) in parts {
            bytes.resize(length as usize, 0);
            file.read_exact_at(&mut bytes, offset).context(FAULT)?;
            postcard::from_bytes::<Vec<Families>>(&bytes)?.into_iter().for_each(&mut *take);
        }
        Ok(())
    }
}

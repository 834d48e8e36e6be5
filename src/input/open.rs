//! Turns a path into bytes of UTF-8, whatever it was compressed or saved with.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

/// How much of a file is looked at to tell its format.
const HEAD: usize = 256 << 10;
/// The largest listing, address list, template or settings file.
const LARGEST_TEXT: u64 = 256 << 20;

pub struct Opened {
    pub reader: Box<dyn Read + Send>,
    /// Known for a regular file that needs no decoding, and so can be read from any point.
    pub size: Option<u64>,
}

pub fn open(path: &Path) -> Result<Opened> {
    let (mut reader, size): (Box<dyn Read + Send>, _) = if path == Path::new("-") {
        (Box::new(io::stdin()), None)
    } else {
        let file = File::open(path).map_err(|error| anyhow!(describe(&error)))?;
        let size = file.metadata().ok().filter(|m| m.is_file()).map(|m| m.len());
        (Box::new(file), size)
    };
    let mut plain = size.is_some();
    // Twice, for a compressed file that was saved as UTF-16.
    for _ in 0..2 {
        let mut magic = [0; 6];
        let length = fill(&mut reader, &mut magic).map_err(|error| anyhow!(describe(&error)))?;
        let whole = Cursor::new(magic).take(length as u64).chain(reader);
        reader = match magic {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(whole)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::new(whole)?)
            }
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
                Box::new(bzip2::read::MultiBzDecoder::new(whole))
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0] => Box::new(lzma_rust2::XzReader::new_mem_limit(
                BufReader::new(whole),
                true,
                128 << 10,
            )),
            [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Box::new(
                encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(whole),
            ),
            [b'P', b'K', 3, 4, ..] => {
                bail!("it is a zip archive or a workbook; unpack it, or save the sheet as CSV")
            }
            _ => {
                return Ok(Opened { reader: Box::new(whole), size: size.filter(|_| plain) });
            }
        };
        plain = false;
    }
    Ok(Opened { reader, size: None })
}

/// Reads until `buffer` is full or the input ends.
pub fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

pub fn head(input: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD);
    input.take(HEAD as u64).read_to_end(&mut head).map_err(|error| anyhow!(describe(&error)))?;
    Ok(head)
}

/// Text whose lines end in a bare carriage return, with line feeds in their place.
pub struct WithLineFeeds<R>(pub R);

impl<R: Read> Read for WithLineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer
            .iter_mut()
            .take(length)
            .filter(|byte| **byte == b'\r')
            .for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}

/// The cause of a failed read, and its fix.
pub fn describe(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "there is no such file; check the path".into(),
        ErrorKind::PermissionDenied => {
            "permission denied; give this user read access to it and to the folders above it".into()
        }
        _ if error.raw_os_error().is_some() => error.to_string(),
        _ => format!("the archive is cut off or damaged ({error}); restore it or copy it again"),
    }
}

/// Bytes as text. Any that are not UTF-8 are replaced.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// The same, for input that is parsed as it arrives.
pub fn text_stream(input: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).build(input)
}

/// The whole of a small text file, with its lines ended by line feeds.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let mut bytes = Vec::new();
        let mut reader = open(path)?.reader.take(LARGEST_TEXT);
        reader.read_to_end(&mut bytes).map_err(|error| anyhow!(describe(&error)))?;
        if reader.limit() == 0 {
            bail!("it is larger than {} MiB; check that it is the right file", LARGEST_TEXT >> 20);
        }
        Ok(text(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Whether it can be read only once.
pub fn is_pipe(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// A temporary copy of what can be read only once.
pub fn copy_if_pipe(path: &Path) -> Result<Option<tempfile::NamedTempFile>> {
    if !is_pipe(path) {
        return Ok(None);
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(&mut open(path)?.reader, &mut copy)?;
    Ok(Some(copy))
}

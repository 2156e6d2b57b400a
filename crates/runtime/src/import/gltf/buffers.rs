//! Holds a glTF file's buffers and those that decompression adds, with a budget on what they may unpack to.

use super::ModelFiles;
use super::schema::{Buffer, BufferView, Document, entry};
use moonrig_core::error::{Error, Result, bail};
use std::borrow::Cow;
use std::cell::Cell;

pub struct Buffers<'a> {
    list: Vec<Cow<'a, [u8]>>,
    pub budget: Budget,
}

impl<'a> Buffers<'a> {
    pub fn load(document: &Document, binary: Option<&'a [u8]>, files: &mut ModelFiles) -> Result<Self> {
        let has_meshopt = document.buffer_views.iter().any(|view| view.extensions.meshopt().is_some());
        let load = |(index, buffer): (usize, &Buffer)| {
            let binary = if index == 0 { binary } else { None };
            // A fallback buffer stands for what meshopt unpacks to. It need not be marked as one, and needs no data.
            let is_marked = buffer.extensions.meshopt().is_some_and(|meshopt| meshopt.fallback);
            if has_meshopt && (is_marked || (buffer.uri.is_none() && binary.is_none())) {
                return Ok(Cow::default());
            }
            load_buffer(buffer, binary, files).map_err(|error| error.context(format!("buffer {index}")))
        };
        let list: Vec<_> = document.buffers.iter().enumerate().map(load).collect::<Result<_>>()?;
        Ok(Self { budget: Budget::for_bytes(list.iter().map(|buffer| buffer.len()).sum()), list })
    }

    pub fn view(&self, views: &[BufferView], index: usize) -> Result<&[u8]> {
        let view = entry(views, index, "buffer view")?;
        let bytes = self.range(view.buffer, view.byte_offset, view.byte_length)?;
        bytes.ok_or_else(|| Error::new(format!("buffer view {index} runs past the end of its buffer")))
    }

    /// A range of a buffer's bytes, or `None` if it runs past the buffer's end.
    pub fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<Option<&[u8]>> {
        Ok(entry(&self.list, buffer, "buffer")?.get(offset..).and_then(|bytes| bytes.get(..length)))
    }

    /// Adds a buffer, and returns a view of the whole of it.
    pub fn add(&mut self, bytes: Vec<u8>) -> BufferView {
        let view = BufferView { buffer: self.list.len(), byte_length: bytes.len(), ..BufferView::default() };
        self.list.push(bytes.into());
        view
    }
}

fn load_buffer<'a>(buffer: &Buffer, binary: Option<&'a [u8]>, files: &mut ModelFiles) -> Result<Cow<'a, [u8]>> {
    let bytes = match (&buffer.uri, binary) {
        (Some(uri), _) => Cow::Owned(files.bytes(uri)?),
        (None, Some(binary)) => Cow::Borrowed(binary),
        (None, None) => bail!("it has no URI, and the file has no binary chunk for it"),
    };
    if bytes.len() < buffer.byte_length {
        let name = buffer.uri.as_ref().filter(|uri| !uri.contains(',')).map_or("it".into(), |uri| format!("'{uri}'"));
        bail!("{name} is cut short: it has {} of its {} bytes", bytes.len(), buffer.byte_length);
    }
    Ok(bytes)
}

/// The numbers that any file may unpack to.
const FREE_NUMBERS: usize = 16_000_000;
/// The further numbers allowed for each byte of its buffers.
const NUMBERS_PER_BYTE: usize = 8;

/// How many more four-byte numbers a file may unpack to. Accessors can share bytes, have none or be compressed, so the
/// file's size is no bound.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn for_bytes(bytes: usize) -> Self {
        Self(Cell::new(bytes.saturating_mul(NUMBERS_PER_BYTE).saturating_add(FREE_NUMBERS)))
    }

    pub fn left(&self) -> usize {
        self.0.get()
    }

    /// Counts numbers that are about to be allocated.
    pub fn spend(&self, numbers: usize) -> Result<()> {
        let Some(left) = self.left().checked_sub(numbers) else {
            bail!("the file unpacks to more than the limit of {FREE_NUMBERS} numbers plus {NUMBERS_PER_BYTE} a byte")
        };
        self.0.set(left);
        Ok(())
    }
}

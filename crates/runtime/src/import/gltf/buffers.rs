//! The file's buffers, and those that decompression adds.

use super::schema::{Buffer, Document, View, entry};
use super::{ModelFiles, budget::Budget};
use moonrig_core::error::{Error, Result, bail};
use std::borrow::Cow;

pub struct Buffers<'a> {
    list: Vec<Cow<'a, [u8]>>,
    pub budget: Budget,
}

impl<'a> Buffers<'a> {
    pub fn load(document: &Document, binary: Option<&'a [u8]>, files: &mut ModelFiles) -> Result<Self> {
        let has_meshopt = document.buffer_views.iter().any(|view| view.extensions.meshopt().is_some());
        let load = |(index, buffer): (usize, &Buffer)| {
            let binary = binary.filter(|_| index == 0);
            // A fallback stands for what meshopt unpacks to. It needs no mark, and no data.
            let is_marked = buffer.extensions.meshopt().is_some_and(|meshopt| meshopt.fallback);
            if has_meshopt && (is_marked || (buffer.uri.is_none() && binary.is_none())) {
                return Ok(Cow::default());
            }
            load_buffer(buffer, binary, files).map_err(|error| error.context(format!("buffer {index}")))
        };
        let list: Vec<_> = document.buffers.iter().enumerate().map(load).collect::<Result<_>>()?;
        Ok(Self { budget: Budget::for_bytes(list.iter().map(|buffer| buffer.len()).sum()), list })
    }

    pub fn view(&self, views: &[View], index: usize) -> Result<&[u8]> {
        let view = entry(views, index, "buffer view")?;
        let bytes = self.range(view.buffer, view.byte_offset, view.byte_length)?;
        bytes.ok_or_else(|| Error::new(format!("buffer view {index} runs past the end of its buffer")))
    }

    /// `None` where it runs past the buffer's end.
    pub fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<Option<&[u8]>> {
        Ok(entry(&self.list, buffer, "buffer")?.get(offset..).and_then(|bytes| bytes.get(..length)))
    }

    /// Gives a view of the whole of the new buffer.
    pub fn add(&mut self, bytes: Vec<u8>) -> View {
        let view = View { buffer: self.list.len(), byte_length: bytes.len(), ..View::default() };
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

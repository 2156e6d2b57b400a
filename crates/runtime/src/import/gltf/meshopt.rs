//! Buffer views compressed with meshopt. The decoder aborts on a stride or count that it can't take, so those are
//! checked here first.

use super::buffers::Buffers;
use super::schema::{Meshopt, View};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use moonrig_core::error::{Error, Result, bail};

/// Points each compressed view at its unpacked bytes.
pub fn unpack(views: &mut [View], buffers: &mut Buffers) -> Result<()> {
    for (index, view) in views.iter_mut().enumerate() {
        let Some(packed) = view.extensions.meshopt() else { continue };
        let bytes = decode(packed, buffers).map_err(|error| error.context(format!("buffer view {index}: meshopt")))?;
        *view = View { byte_stride: view.byte_stride, ..buffers.add(bytes) };
    }
    Ok(())
}

fn decode(packed: &Meshopt, buffers: &Buffers) -> Result<Vec<u8>> {
    let Meshopt { count, byte_stride: stride, .. } = *packed;
    let Some(bytes) = buffers.range(packed.buffer, packed.byte_offset, packed.byte_length)? else {
        bail!("the data runs past the end of its buffer")
    };
    buffers.budget.spend(count.saturating_mul(stride).div_ceil(4))?;
    match (packed.mode.as_str(), stride) {
        ("TRIANGLES", _) if !count.is_multiple_of(3) => bail!("{count} indices don't make whole triangles"),
        ("TRIANGLES", 2) => as_bytes(meshopt::decode_index_buffer::<u16>(bytes, count)),
        ("TRIANGLES", 4) => as_bytes(meshopt::decode_index_buffer::<u32>(bytes, count)),
        ("INDICES", 2) => as_bytes(meshopt::decode_index_sequence::<u16>(bytes, count)),
        ("INDICES", 4) => as_bytes(meshopt::decode_index_sequence::<u32>(bytes, count)),
        ("TRIANGLES" | "INDICES", _) => bail!("an index takes 2 or 4 bytes, not {stride}"),
        ("ATTRIBUTES", _) => {
            let mut words = attributes(bytes, count, stride)?;
            unfilter(&mut words, packed.filter.as_deref().unwrap_or("NONE"), stride)?;
            as_bytes(Ok(words))
        }
        (mode, _) => bail!("'{mode}' is not a mode"),
    }
}

fn as_bytes<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>> {
    Ok(cast_slice(&decoded.map_err(damaged)?).to_vec())
}

fn damaged(_: meshopt::Error) -> Error {
    Error::new("the compressed data is damaged; export the model again")
}

/// An array of any length that has a default.
#[derive(Clone)]
struct Element<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Element<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn elements<const WORDS: usize>(bytes: &[u8], count: usize) -> Result<Vec<u32>> {
    let elements = meshopt::decode_vertex_buffer::<Element<WORDS>>(bytes, count).map_err(damaged)?;
    Ok(elements.into_iter().map(|element| element.0).collect::<Vec<_>>().into_flattened())
}

fn attributes(bytes: &[u8], count: usize, stride: usize) -> Result<Vec<u32>> {
    // The crate takes the stride from a type, so each needs its own.
    macro_rules! by_stride {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => elements::<$words>(bytes, count),)*
                _ => bail!("a stride is a multiple of 4 from 4 to 256, not {stride}"),
            }
        };
    }
    by_stride!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64)
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<()> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => bail!("there is no filter '{filter}' for a stride of {stride}"),
    }
    Ok(())
}

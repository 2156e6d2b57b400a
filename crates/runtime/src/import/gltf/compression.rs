//! Decompresses meshopt buffer views and Draco primitives in place, so that the rest of the importer sees a plain glTF.

use super::buffers::Buffers;
use super::mesh::{STRIP, TRIANGLES};
use super::schema::{Accessor, BufferView, Document, Draco, Meshopt, Primitive, entry, label};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointAttribute, PointIndex};
use moonrig_core::error::{Error, Result, bail};

/// Decodes each buffer view that is compressed with meshopt, and points it at the decoded bytes.
pub fn unpack_meshopt(views: &mut [BufferView], buffers: &mut Buffers) -> Result<()> {
    for (index, view) in views.iter_mut().enumerate() {
        let Some(packed) = view.extensions.meshopt() else { continue };
        let bytes =
            decode_view(packed, buffers).map_err(|error| error.context(format!("buffer view {index}: meshopt")))?;
        *view = BufferView { byte_stride: view.byte_stride, ..buffers.add(bytes) };
    }
    Ok(())
}

/// Decodes one view. The decoder aborts on a stride or count that it can't take, so those are checked here first.
fn decode_view(packed: &Meshopt, buffers: &Buffers) -> Result<Vec<u8>> {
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
            let mut words = decode_attributes(bytes, count, stride)?;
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

/// A vertex of `WORDS` words. It is wrapped because only short arrays implement `Default`.
#[derive(Clone)]
struct Element<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Element<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn decode_vertices<const WORDS: usize>(bytes: &[u8], count: usize) -> Result<Vec<u32>> {
    let decode_vertices = meshopt::decode_vertex_buffer::<Element<WORDS>>(bytes, count).map_err(damaged)?;
    Ok(decode_vertices.into_iter().map(|element| element.0).collect::<Vec<_>>().into_flattened())
}

fn decode_attributes(bytes: &[u8], count: usize, stride: usize) -> Result<Vec<u32>> {
    // The crate takes the stride from a type, so each stride needs a separate call.
    macro_rules! by_stride {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => decode_vertices::<$words>(bytes, count),)*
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

const UNSIGNED_INT: u32 = 5125;
/// The memory that the Draco decoder holds for each face while it works, in the budget's four-byte numbers.
const NUMBERS_PER_FACE: usize = 12;

/// Rewrites each primitive that is compressed with Draco as a plain one, with new accessors.
pub fn unpack_draco(document: &mut Document, buffers: &mut Buffers) -> Result<()> {
    let mut unpacker = DracoUnpacker { accessors: &mut document.accessors, views: &mut document.buffer_views, buffers };
    for (index, mesh) in document.meshes.iter_mut().enumerate() {
        for primitive in &mut mesh.primitives {
            let Some(packed) = primitive.extensions.draco.take() else { continue };
            let named = |error: Error| error.context("Draco").context(label("mesh", index, &mesh.name));
            unpacker.rewrite(primitive, &packed).map_err(named)?;
        }
    }
    Ok(())
}

/// The document's lists, to which decoded Draco data is appended.
struct DracoUnpacker<'a, 'b> {
    accessors: &'a mut Vec<Accessor>,
    views: &'a mut Vec<BufferView>,
    buffers: &'a mut Buffers<'b>,
}

impl DracoUnpacker<'_, '_> {
    fn rewrite(&mut self, primitive: &mut Primitive, packed: &Draco) -> Result<()> {
        // Points and lines are left out later.
        if !matches!(primitive.mode, None | Some(TRIANGLES | STRIP)) {
            return Ok(());
        }
        let mesh = self.decode(packed.buffer_view)?;
        for (name, &id) in &packed.attributes {
            let Some(declared) = primitive.attributes.get(name) else { continue };
            let Some(attribute) = mesh.attribute_by_unique_id(id) else { bail!("the data has no {name}") };
            let accessor = self.attribute(attribute, mesh.num_points(), declared).map_err(|e| e.context(name))?;
            primitive.attributes.set(name, accessor);
        }
        self.buffers.budget.spend(mesh.num_faces() * 3)?;
        let indices: Vec<u8> = mesh.faces().iter().flatten().flat_map(|point| point.0.to_le_bytes()).collect();
        primitive.indices = Some(self.add(indices, mesh.num_faces() * 3, UNSIGNED_INT, "SCALAR".into(), false));
        primitive.mode = Some(TRIANGLES);
        Ok(())
    }

    fn decode(&self, view: usize) -> Result<Mesh> {
        let (bytes, budget) = (self.buffers.view(self.views, view)?, &self.buffers.budget);
        // Many primitives can name one stream.
        budget.spend(bytes.len())?;
        let left = budget.left() as u64;
        let limits = DecodeLimits::default().with_max_faces(left / NUMBERS_PER_FACE as u64);
        let limits = limits.with_max_points(left / 3).with_max_decoded_bytes(left.saturating_mul(4));
        let mut mesh = Mesh::new();
        if let Err(error) = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh) {
            if error.kind() == ErrorKind::LimitExceeded {
                budget.spend(usize::MAX)?;
            }
            bail!("the compressed data is damaged ({error}); export the model again");
        }
        Ok(mesh)
    }

    /// Adds an accessor for a decoded attribute. It has the stream's count and type, since exporters often declare
    /// those from before compression.
    fn attribute(&mut self, attribute: &PointAttribute, points: usize, declared: usize) -> Result<usize> {
        let component = match attribute.data_type() {
            DataType::Int8 => 5120,
            DataType::Uint8 => 5121,
            DataType::Int16 => 5122,
            DataType::Uint16 => 5123,
            DataType::Int32 | DataType::Uint32 => UNSIGNED_INT,
            DataType::Float32 => 5126,
            other => bail!("glTF has no numbers of type {other:?}"),
        };
        let width = usize::from(attribute.num_components());
        let size = width * attribute.data_type().byte_length();
        self.buffers.budget.spend(points.saturating_mul(size.max(4)) / 4)?;
        let mut bytes = Vec::with_capacity(points * size);
        for point in 0..points {
            let start = attribute.mapped_index(PointIndex(point as u32)).0 as usize * attribute.byte_stride() as usize;
            let Some(value) = attribute.buffer().data().get(start..start + size) else {
                bail!("vertex {point} has no value")
            };
            bytes.extend_from_slice(value);
        }
        let shape = if width == 1 { "SCALAR".into() } else { format!("VEC{width}") };
        let normalized = entry(self.accessors, declared, "accessor")?.normalized;
        Ok(self.add(bytes, points, component, shape, normalized))
    }

    fn add(&mut self, bytes: Vec<u8>, count: usize, component_type: u32, shape: String, normalized: bool) -> usize {
        let buffer_view = Some(self.views.len());
        self.views.push(self.buffers.add(bytes));
        let accessor = Accessor { buffer_view, byte_offset: 0, component_type, normalized, count, shape, sparse: None };
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }
}

//! Primitives compressed with Draco, rewritten as plain ones with accessors of their own.

use super::buffers::Buffers;
use super::mesh::{STRIP, TRIANGLES};
use super::schema::{Accessor, Document, Draco, Primitive, View, entry, label};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointAttribute, PointIndex};
use moonrig_core::error::{Error, Result, bail};

const UNSIGNED_INT: u32 = 5125;
/// What the decoder holds for each face while it works, as numbers of the budget.
const NUMBERS_PER_FACE: usize = 12;

pub fn unpack(document: &mut Document, buffers: &mut Buffers) -> Result<()> {
    let mut lists = Lists { accessors: &mut document.accessors, views: &mut document.buffer_views, buffers };
    for (index, mesh) in document.meshes.iter_mut().enumerate() {
        for primitive in &mut mesh.primitives {
            let Some(packed) = primitive.extensions.draco.take() else { continue };
            let named = |error: Error| error.context("Draco").context(label("mesh", index, &mesh.name));
            lists.rewrite(primitive, &packed).map_err(named)?;
        }
    }
    Ok(())
}

struct Lists<'a, 'b> {
    accessors: &'a mut Vec<Accessor>,
    views: &'a mut Vec<View>,
    buffers: &'a mut Buffers<'b>,
}

impl Lists<'_, '_> {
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

    /// The stream's own count and type hold, since exporters often declare those from before compression.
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

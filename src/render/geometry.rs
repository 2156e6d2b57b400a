//! A model's meshes in the form that deform.wgsl reads. Each vertex lists only the bones and morphs that move it, so
//! neither has a fixed count and a sparse morph costs only where it acts.

use super::Gpu;
use super::bindings::GrowableBuffer;
use super::hull::influences;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use moonrig_core::error::Result;
use moonrig_core::rig::{Model, Surface};
use std::ops::Range;
use wgpu::{Buffer, BufferUsages};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    position: Vec3,
    normal: Vec3,
    tangent: [f32; 4],
    uvs: [[f32; 2]; 2],
    color: [f32; 4],
    influences: [u32; 2],
    deltas: [u32; 2],
    dual_quaternion_share: f32,
}

impl Vertex {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Uint32x4,
            10 => Float32
        ],
    };
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Influence {
    bone: u32,
    weight: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Delta {
    position: Vec3,
    morph: u32,
    normal: Vec3,
    padding: u32,
}

/// Where one surface lies in the buffers.
#[derive(Clone)]
pub struct Span {
    pub indices: Range<u32>,
    pub first_vertex: i32,
}

pub struct Geometry {
    pub vertices: Buffer,
    pub indices: Buffer,
    pub influences: Buffer,
    pub deltas: Buffer,
    /// Each surface's span, indexed by mesh and then by surface.
    pub spans: Vec<Vec<Span>>,
}

impl Geometry {
    pub fn new(gpu: &Gpu, model: &Model) -> Result<Self> {
        let mut packed = Packed::default();
        let spans = model.meshes.iter().map(|mesh| mesh.surfaces.iter().map(|s| packed.add(s)).collect()).collect();
        Ok(Self {
            // Tests copy the vertices out, to run `mr_deform` on them in a compute pass.
            vertices: GrowableBuffer::holding(
                gpu,
                "vertices",
                BufferUsages::VERTEX | BufferUsages::COPY_SRC,
                &packed.vertices,
            )?,
            indices: GrowableBuffer::holding(gpu, "triangles", BufferUsages::INDEX, &packed.indices)?,
            influences: GrowableBuffer::holding(gpu, "skin weights", BufferUsages::STORAGE, &packed.influences)?,
            deltas: GrowableBuffer::holding(gpu, "morph targets", BufferUsages::STORAGE, &packed.deltas)?,
            spans,
        })
    }
}

#[derive(Default)]
struct Packed {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    influences: Vec<Influence>,
    deltas: Vec<Delta>,
}

impl Packed {
    fn add(&mut self, surface: &Surface) -> Span {
        let first_vertex = self.vertices.len() as i32;
        let first_index = self.indices.len() as u32;
        self.indices.extend(&surface.indices);
        for (vertex, deltas) in self.add_deltas(surface).into_iter().enumerate() {
            let first_influence = self.influences.len() as u32;
            let acting = influences(surface, vertex).iter().filter(|influence| influence.weight != 0.0);
            self.influences
                .extend(acting.map(|influence| Influence { bone: influence.bone, weight: influence.weight }));
            // The shader takes the first for the heaviest.
            self.influences[first_influence as usize..].sort_by(|a, b| b.weight.total_cmp(&a.weight));
            self.vertices.push(Vertex {
                position: surface.positions[vertex],
                normal: surface.normals.get(vertex).copied().unwrap_or_default(),
                tangent: surface.tangents.get(vertex).map_or([0.0; 4], |tangent| tangent.to_array()),
                uvs: surface.uvs.each_ref().map(|set| set.get(vertex).map_or([0.0; 2], |uv| uv.to_array())),
                color: surface.colors.get(vertex).map_or([1.0; 4], |color| color.to_array()),
                influences: [first_influence, self.influences.len() as u32],
                deltas,
                dual_quaternion_share: surface.dual_quaternion_weight(vertex),
            });
        }
        Span { indices: first_index..self.indices.len() as u32, first_vertex }
    }

    /// Regroups the deltas by vertex, and returns where those of each vertex start and end.
    fn add_deltas(&mut self, surface: &Surface) -> Vec<[u32; 2]> {
        let mut spans = vec![[0; 2]; surface.positions.len()];
        for delta in surface.morphs.iter().flatten() {
            spans[delta.vertex as usize][1] += 1;
        }
        let mut end = self.deltas.len() as u32;
        for span in &mut spans {
            (*span, end) = ([end, end], end + span[1]);
        }
        self.deltas.resize(end as usize, Delta::zeroed());
        for (morph, target) in (0..).zip(&surface.morphs) {
            for delta in target {
                let next = &mut spans[delta.vertex as usize][1];
                self.deltas[*next as usize] =
                    Delta { position: delta.position, morph, normal: delta.normal, padding: 0 };
                *next += 1;
            }
        }
        spans
    }
}

//! Converts glTF primitives to triangle surfaces. A bad position or index is an error; a bad normal, colour or weight
//! is mended.

use super::Warnings;
use super::accessor::{Data, Subset};
use super::schema::{self, Attributes, Document, Primitive, entry};
use glam::{Vec2, Vec3, Vec4};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::{Influence, Mesh, MorphDelta, MorphTarget, Surface};
use std::collections::HashMap;

pub const TRIANGLES: u32 = 4;
pub const STRIP: u32 = 5;
const FAN: u32 = 6;

/// Counts the primitives that take their positions from each place in a buffer. VRM 0.x gives all of a mesh's primitives
/// one list of vertices, of which each draws a part.
pub struct VertexBuffers(HashMap<(usize, usize), usize>);

impl VertexBuffers {
    pub fn of(document: &Document) -> Self {
        let mut users = HashMap::new();
        let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
        for start in primitives.filter_map(|primitive| Self::start(document, primitive)) {
            *users.entry(start).or_default() += 1;
        }
        Self(users)
    }

    fn is_shared(&self, document: &Document, primitive: &Primitive) -> bool {
        Self::start(document, primitive).is_some_and(|start| self.0[&start] > 1)
    }

    /// The buffer, and the byte in it, at which a primitive's positions start.
    fn start(document: &Document, primitive: &Primitive) -> Option<(usize, usize)> {
        let accessor = document.accessors.get(primitive.attributes.get("POSITION")?)?;
        let view = document.buffer_views.get(accessor.buffer_view?)?;
        Some((view.buffer, view.byte_offset.saturating_add(accessor.byte_offset)))
    }
}

/// Converts a mesh. A surface with no material gets the index after the file's last, where a default is added.
pub fn mesh(
    mesh: &schema::Mesh,
    name: &str,
    data: &Data,
    buffers: &VertexBuffers,
    warnings: &mut Warnings,
) -> Result<Mesh> {
    let mut surfaces = Vec::new();
    for primitive in &mesh.primitives {
        match (primitive.mode.unwrap_or(TRIANGLES), primitive.attributes.get("POSITION")) {
            (mode @ TRIANGLES..=FAN, Some(positions)) => {
                let is_shared = buffers.is_shared(data.document, primitive);
                surfaces.push(surface(primitive, mode, positions, is_shared, data)?);
            }
            (TRIANGLES..=FAN, None) => warnings.add(format!("{name} has a primitive with no positions, left out")),
            (..TRIANGLES, _) => warnings.add(format!("{name} has points or lines, left out; only faces are drawn")),
            (mode, _) => bail!("{mode} is not a primitive mode"),
        }
    }
    surfaces.retain(|surface| !surface.indices.is_empty());
    let morphs = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    for surface in &mut surfaces {
        data.spend(morphs * size_of::<MorphTarget>() / size_of::<f32>())?;
        surface.morphs.resize(morphs, MorphTarget::new());
    }
    Ok(Mesh { name: mesh.name.clone().unwrap_or_default(), surfaces })
}

/// Converts a primitive. If it shares its vertices with others, only those that its triangles use are read.
fn surface(primitive: &Primitive, mode: u32, positions: usize, is_shared: bool, data: &Data) -> Result<Surface> {
    let materials = &data.document.materials;
    primitive.material.map(|material| entry(materials, material, "material")).transpose()?;
    let in_positions = |error: Error| error.context("POSITION");
    // An empty subset reads nothing, and checks that the accessor lies within its buffer.
    data.floats::<3>(positions, Some(&[])).map_err(in_positions)?;
    let count = data.accessor(positions).map_err(in_positions)?.count;
    let mut indices = triangles(primitive, mode, count, data)?;
    let used = is_shared.then(|| renumber(&mut indices));
    let positions: Vec<Vec3> = converted(data.finite_subset(positions, used.as_deref()).map_err(in_positions)?);
    let vertices = Vertices { data, attributes: &primitive.attributes, count, subset: used.as_deref() };
    let (influences, influences_per_vertex) = vertices.influences()?;
    let target = |(index, attributes)| {
        Vertices { attributes, ..vertices }.morph().map_err(|error| error.context(format!("morph {index}")))
    };
    Ok(Surface {
        normals: mended_normals(converted(vertices.read("NORMAL", Data::floats)?), &positions, &indices),
        tangents: vertices.tangents()?,
        uvs: [vertices.uvs("TEXCOORD_0")?, vertices.uvs("TEXCOORD_1")?],
        colors: vertices.colors()?,
        morphs: primitive.targets.iter().enumerate().map(target).collect::<Result<_>>()?,
        material: primitive.material.unwrap_or(materials.len()),
        positions,
        influences,
        influences_per_vertex,
        indices,
        ..Surface::default()
    })
}

/// Renumbers the vertices in use from 0, in their old order, and returns their old indices.
fn renumber(indices: &mut [u32]) -> Vec<u32> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    for index in indices {
        *index = used.partition_point(|vertex| vertex < index) as u32;
    }
    used
}

fn converted<A, B: From<A>>(list: Vec<A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

fn finite_or_zero<const N: usize>(numbers: [f32; N]) -> [f32; N] {
    numbers.map(|number| if number.is_finite() { number } else { 0.0 })
}

fn triangles(primitive: &Primitive, mode: u32, vertices: usize, data: &Data) -> Result<Vec<u32>> {
    let mut order = match primitive.indices {
        Some(accessor) => {
            data.integers::<1>(accessor, None).map_err(|error| error.context("indices"))?.into_flattened()
        }
        None => {
            data.spend(vertices)?;
            (0..vertices as u32).collect()
        }
    };
    if let Some(index) = order.iter().find(|index| **index as usize >= vertices) {
        bail!("a triangle uses vertex {index}, but there are only {vertices}");
    }
    let firsts = 0..order.len().saturating_sub(2);
    Ok(match mode {
        STRIP => firsts.flat_map(|i| [order[i], order[i + 1 + i % 2], order[i + 2 - i % 2]]).collect(),
        FAN => firsts.flat_map(|i| [order[i + 1], order[i + 2], order[0]]).collect(),
        _ => {
            order.truncate(order.len() / 3 * 3);
            order
        }
    })
}

/// Normalises the normals. One with no direction gets that of the faces around its vertex.
fn mended_normals(mut normals: Vec<Vec3>, positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let broken: Vec<bool> = normals.iter().map(|normal| normal.try_normalize().is_none()).collect();
    if broken.contains(&true) {
        for (normal, &is_broken) in normals.iter_mut().zip(&broken) {
            if is_broken {
                *normal = Vec3::ZERO;
            }
        }
        for triangle in indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            for &vertex in triangle.iter().filter(|vertex| broken[**vertex as usize]) {
                normals[vertex as usize] += (b - a).cross(c - a);
            }
        }
    }
    normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect()
}

/// The attributes of a primitive, or of one of its morph targets.
#[derive(Clone, Copy)]
struct Vertices<'a> {
    data: &'a Data<'a>,
    attributes: &'a Attributes,
    /// How many elements each accessor must have.
    count: usize,
    subset: Subset<'a>,
}

impl<'a> Vertices<'a> {
    /// Reads an attribute with `read`. The result is empty if the attribute is absent.
    fn read<T>(&self, name: &str, read: fn(&Data<'a>, usize, Subset) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let Some(accessor) = self.attributes.get(name) else { return Ok(Vec::new()) };
        let checked = || match self.data.accessor(accessor)?.count {
            count if count == self.count => read(self.data, accessor, self.subset),
            count => bail!("it has {count} elements for {} vertices", self.count),
        };
        checked().map_err(|error: Error| error.context(name))
    }

    fn uvs(&self, name: &str) -> Result<Vec<Vec2>> {
        Ok(self.read(name, Data::floats)?.into_iter().map(|uv| finite_or_zero(uv).into()).collect())
    }

    /// Reads all the tangents or none, since a renderer can do without. They mean nothing without the file's normals.
    fn tangents(&self) -> Result<Vec<Vec4>> {
        let unit = |[x, y, z, w]: [f32; 4]| Some(Vec3::new(x, y, z).try_normalize()?.extend(1f32.copysign(w)));
        let tangents: Option<Vec<Vec4>> = self.read("TANGENT", Data::floats)?.into_iter().map(unit).collect();
        Ok(if self.attributes.get("NORMAL").is_some() { tangents.unwrap_or_default() } else { Vec::new() })
    }

    fn colors(&self) -> Result<Vec<Vec4>> {
        let Some(accessor) = self.attributes.get("COLOR_0") else { return Ok(Vec::new()) };
        let colors = match self.data.accessor(accessor)?.shape.as_str() {
            "VEC3" => self.read("COLOR_0", Data::fractions)?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect(),
            _ => self.read("COLOR_0", Data::fractions)?,
        };
        Ok(colors.into_iter().map(|color| Vec4::from(finite_or_zero(color)).clamp(Vec4::ZERO, Vec4::ONE)).collect())
    }

    /// Reads each vertex's skin influences, heaviest first. Also returns how many each has: as few as the busiest
    /// vertex needs.
    fn influences(&self) -> Result<(Vec<Influence>, usize)> {
        let mut sets = Vec::new();
        loop {
            let bones = self.read(&format!("JOINTS_{}", sets.len()), Data::integers::<4>)?;
            let weights = self.read(&format!("WEIGHTS_{}", sets.len()), Data::fractions::<4>)?;
            match (bones.is_empty(), weights.is_empty()) {
                (true, true) => break,
                (false, false) => sets.push((bones, weights)),
                _ => bail!("it has only one of JOINTS_{0} and WEIGHTS_{0}", sets.len()),
            }
        }
        if sets.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let of_vertex = |vertex: usize| {
            let pairs = sets.iter().flat_map(move |(bones, weights)| bones[vertex].into_iter().zip(weights[vertex]));
            pairs.map(|(bone, weight)| Influence { bone, weight })
        };
        let mut all: Vec<Influence> = (0..sets[0].0.len()).flat_map(of_vertex).collect();
        let per_vertex = all.chunks_mut(sets.len() * 4).map(normalize).max().unwrap_or(0);
        Ok((all.chunks(sets.len() * 4).flat_map(|vertex| &vertex[..per_vertex]).copied().collect(), per_vertex))
    }

    fn morph(&self) -> Result<MorphTarget> {
        let mut deltas = Vec::new();
        for (vertex, offset) in self.read("POSITION", Data::non_zero)? {
            if !Vec3::from(offset).is_finite() {
                let vertex = self.subset.map_or(vertex, |used| used[vertex] as usize);
                bail!("the offset of vertex {vertex} is not a finite number");
            }
            deltas.push(MorphDelta { vertex: vertex as u32, position: offset.into(), normal: Vec3::ZERO });
        }
        for (vertex, offset) in self.read("NORMAL", Data::non_zero)? {
            let normal = finite_or_zero(offset).into();
            deltas.push(MorphDelta { vertex: vertex as u32, position: Vec3::ZERO, normal });
        }
        // The sort is stable, so a vertex's position comes just before its normal.
        deltas.sort_by_key(|delta| delta.vertex);
        deltas.dedup_by(|next, kept| {
            if next.vertex == kept.vertex {
                kept.normal = next.normal;
            }
            next.vertex == kept.vertex
        });
        deltas.shrink_to_fit();
        Ok(deltas)
    }
}

/// Makes one vertex's weights sum to 1, heaviest first, and counts those above 0.
/// A vertex with no weight follows the first joint it lists, rather than collapsing to the origin.
fn normalize(influences: &mut [Influence]) -> usize {
    let counts = |influence: &Influence| influence.weight > 0.0 && influence.weight.is_finite();
    if !influences.iter().any(counts) {
        influences[0].weight = 1.0;
    }
    let total: f64 = influences.iter().filter(|i| counts(i)).map(|influence| f64::from(influence.weight)).sum();
    for influence in influences.iter_mut() {
        let weight = (f64::from(influence.weight) / total) as f32;
        // An unused slot may name any joint at all.
        *influence = if counts(influence) { Influence { weight, ..*influence } } else { Influence::default() };
    }
    influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    influences.partition_point(counts)
}

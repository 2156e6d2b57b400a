//! Converts FBX blend shapes to sparse morph targets. A channel has one target for each of its in-betweens.

use super::mesh::{PolygonMesh, Submesh};
use super::{Budget, to_vec3};
use glam::Vec3;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{MorphDelta, MorphTarget, Ramp};
use std::sync::Arc;
use ufbx::{BlendChannel, BlendShape, Mesh};

/// A normal that rotates by less than this, in radians, is left alone.
const MIN_NORMAL_CHANGE: f32 = 2e-3;
/// An offset below this fraction of the mesh's farthest coordinate is rounding noise, which can be most of a shape.
const NOISE: f32 = 1e-6;

/// A mesh's blend channels, in the order of its morphs.
pub fn channels(mesh: &Mesh) -> impl Iterator<Item = &BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

/// Gives every submesh a morph target for each of the mesh's blend shapes.
pub fn add(mesh: &Mesh, polygons: &PolygonMesh, submeshes: &mut [Submesh], budget: &Budget) -> Result<()> {
    let mut targets = Vec::new();
    for (index, channel) in channels(mesh).enumerate() {
        budget.spend((channel.keyframes.len() + 1).saturating_mul(submeshes.len()))?;
        targets.extend(ramps(index, channel));
    }
    if targets.is_empty() {
        return Ok(());
    }
    let copies = copies(submeshes, polygons.points.len());
    let mut builder = DeltaBuilder::new(polygons);
    for (ramp, shape) in targets {
        let mut morphs = vec![MorphTarget::new(); submeshes.len()];
        for (point, position, normal) in shape.map_or(Ok(Vec::new()), |shape| builder.deltas(shape, budget))? {
            budget.spend(copies[point].len())?;
            for &(submesh, vertex) in &copies[point] {
                morphs[submesh].push(MorphDelta { vertex, position, normal });
            }
        }
        for (submesh, mut morph) in submeshes.iter_mut().zip(morphs) {
            morph.sort_unstable_by_key(|delta| delta.vertex);
            morph.shrink_to_fit();
            submesh.surface.morphs.push(morph);
            submesh.surface.ramps.push(ramp.clone());
        }
    }
    Ok(())
}

/// Lists a channel's shapes, each with the weights at which it shows. There is at least one, if only an empty one.
fn ramps(channel: usize, source: &BlendChannel) -> Vec<(Ramp, Option<&BlendShape>)> {
    let keys = source.keyframes.iter().map(|key| (key.target_weight as f32, Some(&*key.shape)));
    let mut stops: Vec<_> = keys.filter(|(weight, _)| weight.is_normal()).collect();
    if stops.is_empty() {
        stops.push((1.0, source.target_shape.as_deref()));
    }
    stops.push((0.0, None));
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    stops.dedup_by_key(|stop| stop.0);
    let weights: Arc<[f32]> = stops.iter().map(|stop| stop.0).collect();
    let shown = stops.into_iter().enumerate().filter(|(_, stop)| stop.0 != 0.0);
    shown.map(|(index, (_, shape))| (Ramp { channel, stops: weights.clone(), stop: index }, shape)).collect()
}

/// Lists, for each control point, the submesh and vertex of each copy of it.
fn copies(submeshes: &[Submesh], points: usize) -> Vec<Vec<(usize, u32)>> {
    let mut copies = vec![Vec::new(); points];
    for (index, submesh) in submeshes.iter().enumerate() {
        for (point, vertex) in submesh.points.iter().zip(0..) {
            copies[*point as usize].push((index, vertex));
        }
    }
    copies
}

/// Works out how blend shapes change normals, since exporters mostly write zeros for that. It visits only what a shape
/// moves.
struct DeltaBuilder<'a> {
    polygons: &'a PolygonMesh<'a>,
    faces: Vec<[usize; 3]>,
    noise: f32,
    /// The faces around each control point.
    around: Vec<Vec<usize>>,
    /// The sum of the area vectors of the faces around each control point.
    areas: Vec<Vec3>,
    /// What the current shape adds to each control point's position. It is zero between shapes.
    offsets: Vec<Vec3>,
    /// What the current shape adds to each of `areas`. It is zero between shapes.
    growth: Vec<Vec3>,
}

impl<'a> DeltaBuilder<'a> {
    fn new(polygons: &'a PolygonMesh<'a>) -> Self {
        let faces = polygons.faces();
        let zeros = vec![Vec3::ZERO; polygons.points.len()];
        let mut around = vec![Vec::new(); zeros.len()];
        let mut areas = zeros.clone();
        for (index, face) in faces.iter().enumerate() {
            let area = area(face.map(|point| polygons.points[point]));
            for &point in face {
                around[point].push(index);
                areas[point] += area;
            }
        }
        let noise = NOISE * polygons.points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
        Self { polygons, faces, noise, around, areas, offsets: zeros.clone(), growth: zeros }
    }

    /// Lists each control point that changes, with the offsets of its position and its normal.
    fn deltas(&mut self, shape: &BlendShape, budget: &Budget) -> Result<Vec<(usize, Vec3, Vec3)>> {
        budget.spend(shape.offset_vertices.len())?;
        let moved = self.apply(shape)?;
        budget.spend(moved.iter().map(|point| self.around[*point].len()).sum::<usize>() / 2)?;
        let faces = sorted_unique(moved.iter().flat_map(|point| &self.around[*point]).copied());
        for face in faces.iter().map(|face| self.faces[*face]) {
            let points = &self.polygons.points;
            let growth = area(face.map(|at| points[at] + self.offsets[at])) - area(face.map(|at| points[at]));
            for point in face {
                self.growth[point] += growth;
            }
        }
        let touched = sorted_unique(faces.iter().flat_map(|face| self.faces[*face]).chain(moved));
        Ok(touched.into_iter().filter_map(|point| self.take_delta(point)).collect())
    }

    /// Fills `offsets`, and returns the points that move.
    fn apply(&mut self, shape: &BlendShape) -> Result<Vec<usize>> {
        let mut moved = Vec::new();
        for (index, (&point, offset)) in shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate() {
            let weight = shape.offset_weights.get(index).map_or(1.0, |weight| *weight as f32);
            let offset = self.polygons.geometry_transform.transform_vector3(to_vec3(*offset)) * weight;
            if offset.length() <= self.noise {
                continue;
            }
            let Some(sum) = self.offsets.get_mut(point as usize) else { continue };
            *sum += offset;
            if !sum.is_finite() {
                bail!("in shape '{}', the offset of vertex {point} is not a finite number", shape.element.name);
            }
            moved.push(point as usize);
        }
        Ok(moved)
    }

    /// Returns a control point's deltas if it changes, and clears them for the next shape.
    fn take_delta(&mut self, point: usize) -> Option<(usize, Vec3, Vec3)> {
        let offset = std::mem::take(&mut self.offsets[point]);
        let growth = std::mem::take(&mut self.growth[point]);
        let normals = (self.areas[point] + growth).try_normalize().zip(self.areas[point].try_normalize());
        let normal_delta = normals.map_or(Vec3::ZERO, |(after, before)| after - before);
        (offset != Vec3::ZERO || normal_delta.length() > MIN_NORMAL_CHANGE).then_some((point, offset, normal_delta))
    }
}

fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

fn sorted_unique(indices: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut indices: Vec<usize> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}

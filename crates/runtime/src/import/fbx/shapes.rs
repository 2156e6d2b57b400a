//! Blend shapes as sparse morph targets. A channel has one target for each of its in-betweens.

use super::mesh::{Corners, Piece};
use super::{Budget, numbers};
use glam::Vec3;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{MorphDelta, MorphTarget, Ramp};
use std::sync::Arc;
use ufbx::{BlendChannel, BlendShape, Mesh};

/// A normal that turns by less than this, in radians, is left alone.
const LEAST_TURN: f32 = 2e-3;
/// An offset below this share of the mesh's farthest coordinate is rounding noise, which can be most of a shape.
const NOISE: f32 = 1e-6;

pub fn channels(mesh: &Mesh) -> impl Iterator<Item = &BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

pub fn add(mesh: &Mesh, corners: &Corners, pieces: &mut [Piece], budget: &Budget) -> Result<()> {
    let mut targets = Vec::new();
    for (index, channel) in channels(mesh).enumerate() {
        budget.spend((channel.keyframes.len() + 1).saturating_mul(pieces.len()))?;
        targets.extend(ramps(index, channel));
    }
    if targets.is_empty() {
        return Ok(());
    }
    let copies = copies(pieces, corners.points.len());
    let mut sculptor = Sculptor::new(corners);
    for (ramp, shape) in targets {
        let mut morphs = vec![MorphTarget::new(); pieces.len()];
        for (point, position, normal) in shape.map_or(Ok(Vec::new()), |shape| sculptor.deltas(shape, budget))? {
            budget.spend(copies[point].len())?;
            for &(piece, vertex) in &copies[point] {
                morphs[piece].push(MorphDelta { vertex, position, normal });
            }
        }
        for (piece, mut morph) in pieces.iter_mut().zip(morphs) {
            morph.sort_unstable_by_key(|delta| delta.vertex);
            morph.shrink_to_fit();
            piece.surface.morphs.push(morph);
            piece.surface.ramps.push(ramp.clone());
        }
    }
    Ok(())
}

/// A channel's shapes, each with the weights at which it shows. There is at least one, if only an empty one.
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
    shown.map(|(own, (_, shape))| (Ramp { channel, stops: weights.clone(), own }, shape)).collect()
}

/// By point, the piece and vertex of each copy of it.
fn copies(pieces: &[Piece], points: usize) -> Vec<Vec<(usize, u32)>> {
    let mut copies = vec![Vec::new(); points];
    for (index, piece) in pieces.iter().enumerate() {
        piece.points.iter().zip(0..).for_each(|(point, vertex)| copies[*point as usize].push((index, vertex)));
    }
    copies
}

/// Works out how shapes turn normals, since exporters mostly write zeros for that. It visits only what a shape moves.
struct Sculptor<'a> {
    corners: &'a Corners<'a>,
    faces: Vec<[usize; 3]>,
    noise: f32,
    /// By point, the faces around it, and the sum of their areas as vectors.
    around: Vec<Vec<usize>>,
    areas: Vec<Vec3>,
    /// By point, what the shape at hand adds to its position and to its area. Zero between shapes.
    offsets: Vec<Vec3>,
    growth: Vec<Vec3>,
}

impl<'a> Sculptor<'a> {
    fn new(corners: &'a Corners<'a>) -> Self {
        let (faces, zeros) = (corners.faces(), vec![Vec3::ZERO; corners.points.len()]);
        let (mut around, mut areas) = (vec![Vec::new(); zeros.len()], zeros.clone());
        for (index, face) in faces.iter().enumerate() {
            let area = area(face.map(|point| corners.points[point]));
            for &point in face {
                around[point].push(index);
                areas[point] += area;
            }
        }
        let noise = NOISE * corners.points.iter().map(|point| point.abs().max_element()).fold(0.0, f32::max);
        Self { corners, faces, noise, around, areas, offsets: zeros.clone(), growth: zeros }
    }

    /// Each point that changes, with the offsets of its position and its normal.
    fn deltas(&mut self, shape: &BlendShape, budget: &Budget) -> Result<Vec<(usize, Vec3, Vec3)>> {
        budget.spend(shape.offset_vertices.len())?;
        let moved = self.apply(shape)?;
        budget.spend(moved.iter().map(|point| self.around[*point].len()).sum::<usize>() / 2)?;
        let faces = each_once(moved.iter().flat_map(|point| &self.around[*point]).copied());
        for face in faces.iter().map(|face| self.faces[*face]) {
            let points = &self.corners.points;
            let growth = area(face.map(|at| points[at] + self.offsets[at])) - area(face.map(|at| points[at]));
            face.into_iter().for_each(|point| self.growth[point] += growth);
        }
        let touched = each_once(faces.iter().flat_map(|face| self.faces[*face]).chain(moved));
        Ok(touched.into_iter().filter_map(|point| self.take(point)).collect())
    }

    /// Fills `offsets`, and returns the points that move.
    fn apply(&mut self, shape: &BlendShape) -> Result<Vec<usize>> {
        let mut moved = Vec::new();
        for (index, (&point, offset)) in shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate() {
            let weight = shape.offset_weights.get(index).map_or(1.0, |weight| *weight as f32);
            let offset = self.corners.placement.transform_vector3(numbers::vector(*offset)) * weight;
            let is_noise = offset.length() <= self.noise;
            let Some(sum) = self.offsets.get_mut(point as usize).filter(|_| !is_noise) else { continue };
            *sum += offset;
            if !sum.is_finite() {
                bail!("in shape '{}', the offset of vertex {point} is not a finite number", shape.element.name);
            }
            moved.push(point as usize);
        }
        Ok(moved)
    }

    fn take(&mut self, point: usize) -> Option<(usize, Vec3, Vec3)> {
        let (offset, growth) = (std::mem::take(&mut self.offsets[point]), std::mem::take(&mut self.growth[point]));
        let normals = (self.areas[point] + growth).try_normalize().zip(self.areas[point].try_normalize());
        let turn = normals.map_or(Vec3::ZERO, |(after, before)| after - before);
        (offset != Vec3::ZERO || turn.length() > LEAST_TURN).then_some((point, offset, turn))
    }
}

fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

fn each_once(indices: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut indices: Vec<usize> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}

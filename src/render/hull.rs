//! Bounds without skinning: a box on each joint, around the vertices that it moves.

use crate::view::RenderInstance;
use glam::{BVec3, Vec3};
use moonrig_core::math::Bounds;
use moonrig_core::rig::{Influence, Model, Part, Surface};
use std::collections::BTreeMap;

/// A model's boxes. They are close rather than strict: a vertex counts for its strongest bone only, and for each morph
/// alone at weight 1.
pub struct Hull {
    whole: Boxes,
    parts: Vec<Boxes>,
}

/// A box for each joint, in that joint's space.
type Boxes = BTreeMap<usize, Bounds>;

impl Hull {
    pub fn new(model: &Model) -> Self {
        let parts: Vec<Boxes> = model.parts.iter().map(|part| boxes(model, part)).collect();
        let mut whole = Boxes::new();
        for (joint, bounds) in parts.iter().flatten() {
            grow(&mut whole, *joint, *bounds);
        }
        Self { whole, parts }
    }

    /// Each box that shows, with its joint, as corners in world space. Those that are not finite are left out.
    pub fn posed<'a>(&'a self, instance: &'a RenderInstance) -> impl Iterator<Item = (usize, [Vec3; 8])> + 'a {
        // Parts share most of their joints, so the whole has far fewer boxes.
        let lists = if instance.look.hidden.contains(&true) { &self.parts } else { std::slice::from_ref(&self.whole) };
        let shown =
            lists.iter().enumerate().filter(|(part, _)| !instance.look.hides(*part)).flat_map(|(_, boxes)| boxes);
        let to_world = |(&joint, &bounds): (&usize, &Bounds)| {
            (joint, corners(bounds).map(|corner| instance.joints[joint].transform_point3(corner)))
        };
        shown.map(to_world).filter(|(_, corners)| corners[0].is_finite())
    }
}

fn boxes(model: &Model, part: &Part) -> Boxes {
    let mut boxes = Boxes::new();
    for surface in &model.meshes[part.mesh].surfaces {
        let rest = surface.positions.iter().copied().enumerate();
        let deltas = surface.morphs.iter().flatten().map(|delta| (delta.vertex as usize, delta.position));
        let morphed = deltas.map(|(vertex, offset)| (vertex, surface.positions[vertex] + offset));
        for (vertex, position) in rest.chain(morphed) {
            let (joint, local) = heaviest_joint(model, part, surface, vertex, position);
            grow(&mut boxes, joint, Bounds { min: local, max: local });
        }
    }
    boxes
}

fn grow(boxes: &mut Boxes, joint: usize, bounds: Bounds) {
    boxes.entry(joint).and_modify(|known| *known = known.union(bounds)).or_insert(bounds);
}

/// Returns the joint with the most influence on a vertex, and `position` in that joint's space.
fn heaviest_joint(model: &Model, part: &Part, surface: &Surface, vertex: usize, position: Vec3) -> (usize, Vec3) {
    let Some((skin, bone)) = part.skin.zip(strongest_bone(surface, vertex)) else { return (part.joint, position) };
    let (joint, bind) = &model.skins[skin].bones[bone];
    (*joint, bind.transform_point3(position))
}

pub fn influences(surface: &Surface, vertex: usize) -> &[Influence] {
    &surface.influences[vertex * surface.influences_per_vertex..][..surface.influences_per_vertex]
}

pub fn strongest_bone(surface: &Surface, vertex: usize) -> Option<usize> {
    let strongest = influences(surface, vertex).iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
    strongest.map(|influence| influence.bone as usize)
}

pub fn corners(bounds: Bounds) -> [Vec3; 8] {
    std::array::from_fn(|i| Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), bounds.max, bounds.min))
}

/// The diagonal of the largest instance at rest, in metres, or 1 where there is nothing to measure.
pub fn largest_diagonal(instances: &[RenderInstance]) -> f32 {
    let sizes = instances.iter().map(|instance| (instance.model.bounds.size() * instance.root.scale).length());
    sizes.filter(|size| size.is_normal()).reduce(f32::max).unwrap_or(1.0)
}

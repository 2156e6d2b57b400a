//! Turns a frame's instances into bone matrices, morph weights and draws. Instances that share a model share their
//! draws.

use super::effect::effect_numbers;
use super::models::{GpuModel, Piece};
use super::pipelines::{Paint, Variant};
use super::view::View;
use crate::view::RenderInstance;
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use moonrig_core::math::Bounds;
use moonrig_core::modifier::Program;
use moonrig_core::rig::{Bone, Material, Part, Skinning, Surface};
use moonrig_core::scene::Finish;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use wgpu::Face;

/// With more instances of one model than this, each of their see-through pieces is drawn for all at once. They are then
/// in order within a piece, but not between pieces.
const MAX_SORTED_ALONE: usize = 32;

/// One piece of one instance: `MrInstance` in deform.wgsl, then `MrStyle` in inspect.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DrawInstance {
    first_bone: u32,
    /// One of the `mr_skinning_` constants.
    skinning: u32,
    first_weight: u32,
    morphed: u32,
    tint: [f32; 4],
    first_heat: u32,
}

impl DrawInstance {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![6 => Uint32, 7 => Uint32, 8 => Uint32, 9 => Uint32, 11 => Float32x4, 12 => Uint32],
    };
}

/// One draw call: a piece of a model, for a range of draw instances.
#[derive(Clone)]
pub struct Draw<'a> {
    pub model: &'a GpuModel,
    pub piece: &'a Piece,
    pub draw_instances: Range<u32>,
    pub variant: Variant,
    pub effect: Option<&'a Arc<Program>>,
    /// The piece's material, where this instance's expressions change it.
    pub changed: Option<Arc<Material>>,
}

/// The buffers and draws of one frame.
pub struct Batch<'a> {
    /// `MrBone` in deform.wgsl: the rows of each matrix from mesh space to the world, then its rotation.
    pub bones: Vec<[Vec4; 4]>,
    /// The morph weights of each draw instance that has any in use, with its vertex effect's numbers just before them.
    /// An instance that shows a joint's skin weights also has a number for each bone.
    pub weights: Vec<f32>,
    pub draw_instances: Vec<DrawInstance>,
    pub shadows: Vec<Draw<'a>>,
    /// The opaque draws in order of render queue, which decides between surfaces that lie in one plane.
    pub opaque: Vec<Draw<'a>>,
    /// The ghosts' depth draws and then their colour draws, by the bits of their opacity. The boldest are first, so
    /// that no faint ghost hides them.
    pub ghosts: BTreeMap<Reverse<u32>, [Vec<Draw<'a>>; 2]>,
    /// The see-through draws in order of render queue, and within one the farthest first.
    pub blended: Vec<Draw<'a>>,
    /// The world bounds of all instances but ghosts.
    pub bounds: Bounds,
    /// The world bounds of what reaches below the ground.
    pub sunk: Bounds,
    /// How many instances are drawn.
    pub instance_count: usize,
}

/// An instance, and where its data starts in the batch.
struct PackedInstance<'a> {
    instance: &'a RenderInstance,
    first_bone: usize,
    first_heat: usize,
}

impl<'a> Batch<'a> {
    /// Culls and batches a frame. `groups` holds each model with the instances that use it.
    pub fn new(groups: impl IntoIterator<Item = (&'a GpuModel, &'a [&'a RenderInstance])>, view: &View) -> Self {
        let mut batch = Self {
            bones: Vec::new(),
            weights: Vec::new(),
            draw_instances: Vec::new(),
            shadows: Vec::new(),
            opaque: Vec::new(),
            ghosts: BTreeMap::new(),
            blended: Vec::new(),
            bounds: Bounds::EMPTY,
            sunk: Bounds::EMPTY,
            instance_count: 0,
        };
        let mut blended = Vec::new();
        let eye = view.eye();
        for (model, instances) in groups {
            let measured = instances.par_iter().with_min_len(64).map(|&instance| (instance, extent(model, instance)));
            let mut shown: Vec<(&RenderInstance, [Bounds; 2])> =
                measured.filter(|(_, [bounds, _])| view.may_show(*bounds)).collect();
            let is_crowd = shown.len() > MAX_SORTED_ALONE;
            if is_crowd {
                // Those that can share a draw lie together, and among them the farthest is first.
                shown.sort_by_cached_key(|(instance, _)| {
                    let effect = instance.look.effect.as_ref().map(|effect| Arc::as_ptr(&effect.program));
                    (
                        effect,
                        instance.root.scale.element_product() < 0.0,
                        Reverse(instance.root.translation.distance(eye).to_bits()),
                    )
                });
            }
            let packed: Vec<PackedInstance> =
                shown.iter().map(|(instance, extent)| batch.pack_bones(model, instance, *extent)).collect();
            for piece in &model.pieces {
                let mut together = [Vec::new(), Vec::new()];
                let mut nearest = f32::MAX;
                batch.add_piece(model, piece, &packed, |centre, side, draw| {
                    if is_crowd {
                        nearest = nearest.min(centre.distance(eye));
                        join(&mut together[side], draw);
                    } else {
                        blended.push((centre.distance(eye), draw));
                    }
                });
                blended.extend(together.into_iter().flatten().map(|draw| (nearest, draw)));
            }
        }
        batch.opaque.sort_by_key(|draw| draw.piece.render_queue);
        blended.sort_by(|a, b| a.1.piece.render_queue.cmp(&b.1.piece.render_queue).then(b.0.total_cmp(&a.0)));
        batch.blended = blended.into_iter().map(|(_, draw)| draw).collect();
        batch
    }

    pub fn draws(&self) -> usize {
        [&self.shadows, &self.opaque, &self.blended]
            .into_iter()
            .chain(self.ghosts.values().flatten())
            .map(Vec::len)
            .sum()
    }

    fn pack_bones(
        &mut self,
        model: &GpuModel,
        instance: &'a RenderInstance,
        [bounds, sunk]: [Bounds; 2],
    ) -> PackedInstance<'a> {
        self.instance_count += 1;
        let packed = PackedInstance { instance, first_bone: self.bones.len(), first_heat: self.weights.len() };
        let turns = model.pieces.iter().any(|piece| source(piece, instance).1.needs_rotations(instance.look.skinning));
        self.bones
            .extend(model.palette.iter().map(|&(joint, bind)| rows(Bone::new(instance.joints[joint] * bind, turns))));
        match instance.look.finish {
            Finish::Materials => {}
            Finish::Ghost(_) | Finish::Outline(_) => return packed,
            Finish::Weights(shown) => self.weights.extend(model.palette.iter().map(|bone| f32::from(bone.0 == shown))),
        }
        self.bounds = self.bounds.union(bounds);
        self.sunk = self.sunk.union(sunk);
        packed
    }

    /// Adds the draws of one piece. Blended ones go to `blend`, to be sorted among those of all models, each with its
    /// centre and 0 for an inside or 1 for an outside.
    fn add_piece(
        &mut self,
        model: &'a GpuModel,
        piece: &'a Piece,
        packed: &[PackedInstance<'a>],
        mut blend: impl FnMut(Vec3, usize, Draw<'a>),
    ) {
        let mut inks = Vec::new();
        for packed in packed.iter().filter(|packed| !packed.instance.look.hides(piece.part)) {
            let index = self.draw_instances.len() as u32;
            self.add_draw_instance(piece, packed);
            let (joint, bind) = model.palette[piece.main_bone];
            let matrix = packed.instance.joints[joint] * bind;
            let mirrored = matrix.matrix3.determinant() < 0.0;
            let effect = packed.instance.look.effect.as_ref().map(|effect| &effect.program);
            let RenderInstance { model: source_model, pose, .. } = packed.instance;
            let changed =
                source_model.avatar.changed_material(&source_model.materials, piece.material, pose).map(Arc::new);
            let draw = |variant| Draw {
                model,
                piece,
                draw_instances: index..index + 1,
                variant,
                effect,
                changed: changed.clone(),
            };
            let mesh = |paint, features, cull| draw(Variant::Mesh { features, mirrored, cull, paint });
            let outline = piece.features.for_shadow();
            let back = (!piece.double_sided).then_some(Face::Back);
            match packed.instance.look.finish {
                finish @ (Finish::Ghost(tint) | Finish::Outline(tint)) => {
                    let is_filled = matches!(finish, Finish::Ghost(_));
                    let [depths, colors] = self.ghosts.entry(Reverse(tint.w.to_bits())).or_default();
                    join(depths, mesh(Paint::GhostDepth, outline, back));
                    join(
                        colors,
                        if is_filled { mesh(Paint::Ghost, outline, back) } else { mesh(Paint::Outline, outline, None) },
                    );
                    continue;
                }
                Finish::Weights(_) => join(&mut self.opaque, mesh(Paint::Heat, outline, back)),
                Finish::Materials if piece.features.blend => {
                    // The inside of a shell lies behind its outside.
                    for cull in piece.double_sided.then_some(Face::Front).into_iter().chain([Face::Back]) {
                        blend(
                            matrix.transform_point3(piece.centre),
                            usize::from(cull == Face::Back),
                            mesh(Paint::Shaded, piece.features, Some(cull)),
                        );
                    }
                }
                Finish::Materials => join(&mut self.opaque, mesh(Paint::Shaded, piece.features, back)),
            }
            if piece.features.inked && matches!(packed.instance.look.finish, Finish::Materials) {
                let ink = mesh(Paint::Ink, piece.features, Some(Face::Front));
                if piece.features.blend {
                    blend(matrix.transform_point3(piece.centre), 0, ink)
                } else {
                    join(&mut inks, ink)
                }
            }
            join(&mut self.shadows, draw(Variant::Shadow(outline)));
        }
        self.opaque.append(&mut inks);
    }

    fn add_draw_instance(&mut self, piece: &Piece, packed: &PackedInstance) {
        let (part, surface) = source(piece, packed.instance);
        effect_numbers(packed.instance, part, &mut self.weights);
        let first_weight = self.weights.len();
        self.weights.extend(surface.morph_weights(part, &packed.instance.pose));
        let morphed = self.weights[first_weight..].iter().any(|weight| *weight != 0.0);
        if !morphed {
            self.weights.truncate(first_weight);
        }
        self.draw_instances.push(DrawInstance {
            first_bone: (packed.first_bone + piece.first_bone) as u32,
            skinning: match packed.instance.look.skinning {
                _ if !piece.skinned => 0,
                Skinning::Rigid => 1,
                Skinning::Linear => 2,
                Skinning::AsAuthored => 3,
                Skinning::DualQuaternion => 4,
            },
            first_weight: first_weight as u32,
            morphed: morphed.into(),
            tint: if let Finish::Ghost(tint) | Finish::Outline(tint) = packed.instance.look.finish {
                tint.into()
            } else {
                [0.0; 4]
            },
            first_heat: (packed.first_heat + piece.first_bone) as u32,
        });
    }
}

/// Returns the world bounds of an instance, and of what of it lies below the ground.
fn extent(model: &GpuModel, instance: &RenderInstance) -> [Bounds; 2] {
    let reach = instance.look.effect.as_ref().map_or(0.0, |effect| effect.reach) * instance.root.scale.abs();
    model.hull.posed(instance).map(|(_, corners)| Bounds::around(corners)).fold(
        [Bounds::EMPTY; 2],
        |[all, sunk], bounds| {
            let bounds = Bounds { min: bounds.min - reach, max: bounds.max + reach };
            [
                all.union(bounds),
                if bounds.min.y < 0.0 { sunk.union(Bounds { max: bounds.max.with_y(0.0), ..bounds }) } else { sunk },
            ]
        },
    )
}

/// Adds a draw, as one more instance of the last where it can.
fn join<'a>(draws: &mut Vec<Draw<'a>>, draw: Draw<'a>) {
    match draws.last_mut() {
        Some(last)
            if std::ptr::eq(last.piece, draw.piece)
                && last.changed.is_none()
                && draw.changed.is_none()
                && (last.variant, last.effect, last.draw_instances.end)
                    == (draw.variant, draw.effect, draw.draw_instances.start) =>
        {
            last.draw_instances.end = draw.draw_instances.end
        }
        _ => draws.push(draw),
    }
}

fn source<'a>(piece: &Piece, instance: &'a RenderInstance) -> (&'a Part, &'a Surface) {
    let part = &instance.model.parts[piece.part];
    (part, &instance.model.meshes[part.mesh].surfaces[piece.surface])
}

fn rows(bone: Bone) -> [Vec4; 4] {
    let rows = Mat4::from(bone.matrix).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis, bone.rotation.into()]
}

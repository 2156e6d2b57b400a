//! The device's copy of each model, made when it is first drawn and dropped when it is drawn no more.

use super::Gpu;
use super::bindings::{self, Layouts};
use super::cache::Cache;
use super::geometry::{Geometry, Span};
use super::hull::{Hull, strongest_bone};
use super::material::{self, Features};
use super::stand_in::StandIn;
use super::textures::Uploader;
use crate::view::RenderInstance;
use glam::{Affine3A, Vec3};
use moonrig_core::error::Result;
use moonrig_core::math::Bounds;
use moonrig_core::rig::{Model, Surface};
use std::sync::{Arc, Weak};

pub struct GpuModel {
    pub geometry: Geometry,
    pub geometry_group: wgpu::BindGroup,
    pub materials: Vec<material::GpuMaterial>,
    /// The bones of every skin, then one for each rigid surface: a joint, and the matrix into its space.
    pub palette: Vec<(usize, Affine3A)>,
    pub pieces: Vec<Piece>,
    pub hull: Hull,
}

/// One surface of one part.
pub struct Piece {
    /// Indexes the model's parts.
    pub part: usize,
    /// Indexes the surfaces of the part's mesh.
    pub surface: usize,
    pub span: Span,
    pub material: usize,
    pub features: Features,
    pub render_queue: i32,
    pub double_sided: bool,
    pub skinned: bool,
    /// Indexes the palette.
    pub first_bone: usize,
    /// The bone in the palette that moves most vertices. It stands for the piece in sorting and mirroring.
    pub main_bone: usize,
    /// The centre of its bounds, in the mesh's space.
    pub centre: Vec3,
}

impl GpuModel {
    fn new(gpu: &Gpu, layouts: &Layouts, uploader: &mut Uploader, model: &Model) -> Result<Self> {
        let geometry = Geometry::new(gpu, model)?;
        let buffers = [&geometry.influences, &geometry.deltas].map(|buffer| buffer.as_entire_binding());
        let geometry_group = bindings::group(gpu, &layouts.geometry, buffers);
        let materials = material::upload(gpu, layouts, uploader, model)?;
        let mut palette = Vec::new();
        let pieces = pieces(model, &geometry, &mut palette);
        Ok(Self { geometry, geometry_group, materials, palette, pieces, hull: Hull::new(model) })
    }
}

fn pieces(model: &Model, geometry: &Geometry, palette: &mut Vec<(usize, Affine3A)>) -> Vec<Piece> {
    let mut append = |bones: &[(usize, Affine3A)]| {
        palette.extend(bones);
        palette.len() - bones.len()
    };
    let skins: Vec<usize> = model.skins.iter().map(|skin| append(&skin.bones)).collect();
    let mut pieces = Vec::new();
    for (part_index, part) in model.parts.iter().enumerate() {
        let surfaces = model.meshes[part.mesh].surfaces.iter().zip(&geometry.spans[part.mesh]);
        for (surface_index, (surface, span)) in surfaces.enumerate().filter(|(_, (_, span))| !span.indices.is_empty()) {
            let skin = if surface.influences_per_vertex > 0 { part.skin } else { None };
            let first_bone = skin.map_or_else(|| append(&[(part.joint, Affine3A::IDENTITY)]), |skin| skins[skin]);
            let material = &model.materials[surface.material];
            let bounds = Bounds::around(surface.positions.iter().copied());
            pieces.push(Piece {
                part: part_index,
                surface: surface_index,
                span: span.clone(),
                material: surface.material,
                features: Features::new(material, surface),
                render_queue: material.render_queue(),
                double_sided: material.double_sided,
                skinned: skin.is_some(),
                first_bone,
                main_bone: first_bone + skin.map_or(0, |skin| main_bone(surface, model.skins[skin].bones.len())),
                centre: bounds.min.midpoint(bounds.max),
            });
        }
    }
    pieces
}

fn main_bone(surface: &Surface, bones: usize) -> usize {
    let mut vertex_counts = vec![0; bones];
    for bone in (0..surface.positions.len()).filter_map(|vertex| strongest_bone(surface, vertex)) {
        vertex_counts[bone] += 1;
    }
    (0..bones).max_by_key(|&bone| vertex_counts[bone]).unwrap_or(0)
}

pub struct Models {
    uploader: Uploader,
    /// The uploaded models, keyed by the model's address.
    copies: Cache<usize, Cached>,
    /// The stand-ins of models that are drawn as bones, keyed by the model's address.
    stand_ins: Cache<usize, (Weak<Model>, StandIn)>,
}

struct Cached {
    /// Keeps the address from going to another model.
    source: Weak<Model>,
    /// A failure is kept too, or every frame would try again.
    copy: Result<Arc<GpuModel>>,
}

impl Models {
    pub fn new(gpu: &Gpu) -> Self {
        Self { uploader: Uploader::new(gpu), copies: Cache::default(), stand_ins: Cache::default() }
    }

    pub fn get(&mut self, gpu: &Gpu, layouts: &Layouts, model: &Arc<Model>) -> Result<Arc<GpuModel>> {
        let upload = || Cached {
            source: Arc::downgrade(model),
            copy: gpu.checked(|| GpuModel::new(gpu, layouts, &mut self.uploader, model)).map(Arc::new),
        };
        self.copies.get_or_make(Arc::as_ptr(model).addr(), upload).copy.clone()
    }

    /// Returns an instance made of bones, to draw in place of one that has nothing to show.
    pub fn stand_in(&mut self, instance: &RenderInstance) -> RenderInstance {
        let make = || (Arc::downgrade(&instance.model), StandIn::new(&instance.model));
        self.stand_ins.get_or_make(Arc::as_ptr(&instance.model).addr(), make).1.instance(instance)
    }

    /// Drops the models that are gone or were not drawn lately. Call it once a frame, before its models are asked for.
    pub fn drop_unused(&mut self) {
        self.stand_ins.begin_frame(|(source, _)| source.strong_count() == 0);
        self.copies.begin_frame(|cached| cached.source.strong_count() == 0);
    }
}

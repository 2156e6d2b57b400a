//! The import report as data, which is also its JSON form. Lengths are in the model's units: metres, if it has any.

pub mod cycles;
mod face;
mod rig;
mod text;
mod warnings;

use cycles::CycleReport;
use face::FaceUse;
use moonrig_core::rig::{
    Channel, ClipVariant, HumanoidPose, Influence, Model, MorphDelta, RawClip, Role, Surface, Track,
};
use rig::RigReport;
use serde::Serialize;
use std::path::Path;

const VERSION: u32 = 1;
/// The plausible heights of a humanoid, in metres. One outside this range is probably in other units.
const HUMAN_HEIGHTS: std::ops::RangeInclusive<f32> = 0.3..=4.0;
/// The loop seams worth a warning, as fractions of the model's height: from one that shows, to one so wide that the
/// clip is no loop at all.
pub const SEAMS: std::ops::Range<f32> = 0.02..0.25;
/// A clip that travels further than this fraction of the model's height has root motion.
const TRAVELS: f32 = 0.25;
/// A capture that starts more than this many degrees from facing ahead was recorded facing another way.
pub const ASKEW: f32 = 15.0;
/// Words in the names of clips that should have a ground speed.
const GAITS: [&str; 6] = ["walk", "run", "jog", "sprint", "trot", "gallop"];

/// What a model file holds, what was guessed about it, and what may need attention.
#[derive(Serialize)]
pub struct Report {
    pub format: &'static str,
    pub version: u32,
    pub file: String,
    pub source_format: String,
    /// Metres in one of the file's own units, if it says.
    pub unit: Option<f64>,
    /// Width, height and depth at rest.
    pub size: [f32; 3],
    /// Whether clips can be retargeted to it and from it.
    pub humanoid: bool,
    /// Degrees from +Z toward +X, as stored. Only a humanoid has one.
    pub facing: Option<f32>,
    pub rig: RigReport,
    pub joints: Vec<JointReport>,
    pub meshes: Vec<MeshReport>,
    pub morphs: Vec<String>,
    pub expressions: Vec<String>,
    pub face: Vec<FaceUse>,
    pub springs: usize,
    pub colliders: usize,
    pub memory: Memory,
    pub clips: Vec<ClipReport>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct JointReport {
    pub name: String,
    pub parent: Option<String>,
    pub role: Option<&'static str>,
    #[serde(skip)]
    pub depth: usize,
}

#[derive(Serialize)]
pub struct MeshReport {
    pub name: String,
    pub vertices: usize,
    pub triangles: usize,
    /// The most skin weights that one vertex has, which is 0 for a rigid mesh.
    pub weights: usize,
}

/// The bytes that a model takes once it is loaded.
#[derive(Serialize)]
pub struct Memory {
    /// Joints' keys, skin weights and bind matrices.
    pub skeletal: usize,
    /// Morphs' keys and offsets.
    pub morph: usize,
    pub mesh: usize,
    pub texture: usize,
}

#[derive(Serialize)]
pub struct ClipReport {
    pub name: String,
    /// The clip's length in seconds, with the lead-in.
    pub duration: f64,
    /// Frames a second in the source.
    pub fps: f64,
    /// Seconds before the first key.
    pub lead_in: f32,
    /// The farthest that any joint ends from where it began, apart from the clip's travel.
    pub loop_seam: f32,
    /// The speed over the ground, in the model's units a second.
    pub ground_speed: f32,
    /// The distance over the ground from start to end, which is 0 for a clip in place.
    pub travel: f32,
    /// How far it ends above its start.
    pub rise: f32,
    /// The heading at which a humanoid's clip starts, in degrees from the way that the model faces toward its left.
    pub heading: f32,
    /// The feet that never land in a clip that has a ground speed.
    pub stepless_feet: Vec<String>,
    /// The foot contacts, in seconds after the lead-in.
    pub contacts: Vec<ContactReport>,
    pub channels: usize,
    /// The best loops that can be cut out of it, if it is a take.
    pub cycles: Vec<CycleReport>,
    /// Whether it is a locomotion cycle, however wide its seam.
    #[serde(skip)]
    pub is_cycle: bool,
}

#[derive(Serialize)]
pub struct ContactReport {
    pub foot: String,
    pub from: f64,
    pub to: f64,
}

impl Report {
    pub fn of(path: &Path, model: &Model) -> Self {
        let humanoid = model.body().is_ok();
        let mut report = Self {
            version: VERSION,
            file: path.display().to_string(),
            format: "moonrig report",
            source_format: model.source.format.clone(),
            unit: model.source.unit,
            size: model.bounds.size().to_array(),
            humanoid,
            facing: humanoid.then(|| (360.0 - model.humanoid.turn.to_degrees()).round().rem_euclid(360.0)),
            rig: RigReport::of(model),
            joints: joints(model),
            meshes: meshes(model),
            morphs: model.skeleton.morphs().iter().map(|morph| morph.name.clone()).collect(),
            expressions: model.avatar.expressions.iter().map(|expression| expression.name.clone()).collect(),
            face: FaceUse::all_of(model),
            springs: model.avatar.springs.len(),
            colliders: model.avatar.colliders.len(),
            memory: memory(model),
            clips: model
                .raw_clips
                .iter()
                .map(|raw_clip| ClipReport {
                    cycles: CycleReport::all_of(model, raw_clip),
                    ..ClipReport::of(model, raw_clip)
                })
                .collect(),
            warnings: Vec::new(),
        };
        report.warnings = [model.warnings.clone(), warnings::warnings(&report, model)].concat();
        report
    }

    fn climbs(&self, clip: &ClipReport) -> bool {
        let rise = clip.rise.abs();
        rise > 0.5 * TRAVELS * self.size[1] && (clip.loop_seam - rise).abs() < SEAMS.start * self.size[1]
    }

    pub fn has_odd_size(&self) -> bool {
        let longest = self.size.into_iter().fold(0.0, f32::max);
        if self.humanoid {
            !HUMAN_HEIGHTS.contains(&longest)
        } else {
            longest > 0.0 && !(0.02..=40.0).contains(&longest)
        }
    }

    pub fn travels(&self, clip: &ClipReport) -> bool {
        clip.travel > TRAVELS * self.size[1]
    }
}

/// Lists the joints depth first.
fn joints(model: &Model) -> Vec<JointReport> {
    let all = model.skeleton.joints();
    let mut children = vec![Vec::new(); all.len()];
    let mut waiting = Vec::new();
    for (index, joint) in all.iter().enumerate().rev() {
        match joint.parent {
            Some(parent) => children[parent].push(index),
            None => waiting.push((index, 0)),
        }
    }
    let mut reports = Vec::new();
    while let Some((index, depth)) = waiting.pop() {
        reports.push(JointReport {
            name: all[index].name.clone(),
            parent: all[index].parent.map(|parent| all[parent].name.clone()),
            role: model.humanoid.role_of(index).map(Role::name),
            depth,
        });
        waiting.extend(children[index].iter().map(|&child| (child, depth + 1)));
    }
    reports
}

fn meshes(model: &Model) -> Vec<MeshReport> {
    let report = |part: &moonrig_core::rig::Part| {
        let surfaces = || model.meshes[part.mesh].surfaces.iter();
        MeshReport {
            name: model.skeleton.joints()[part.joint].name.clone(),
            vertices: surfaces().map(|surface| surface.positions.len()).sum(),
            triangles: surfaces().map(|surface| surface.indices.len() / 3).sum(),
            weights: part.skin.and(surfaces().map(|surface| surface.influences_per_vertex).max()).unwrap_or(0),
        }
    };
    model.parts.iter().map(report).collect()
}

fn memory(model: &Model) -> Memory {
    let in_surfaces =
        |bytes: fn(&Surface) -> usize| model.meshes.iter().flat_map(|mesh| &mesh.surfaces).map(bytes).sum::<usize>();
    let in_keys = |of_morphs: bool| {
        let tracks = model.raw_clips.iter().flat_map(|raw_clip| &raw_clip.tracks);
        let tracks = tracks.filter(|track| matches!(track.channel, Channel::Morph(_)) == of_morphs);
        tracks.map(|track: &Track| size_of_val(&track.values[..])).sum::<usize>()
    };
    let binds: usize = model.skins.iter().map(|skin| size_of_val(&skin.bones[..])).sum();
    Memory {
        skeletal: in_keys(false) + binds + in_surfaces(|surface| surface.influences.len() * size_of::<Influence>()),
        morph: in_keys(true)
            + in_surfaces(|surface| surface.morphs.iter().map(Vec::len).sum::<usize>() * size_of::<MorphDelta>()),
        mesh: in_surfaces(|surface| {
            let points = surface.positions.len() + surface.normals.len();
            let colors = surface.tangents.len() + surface.colors.len();
            4 * (3 * points + 4 * colors + 2 * surface.uvs.iter().map(Vec::len).sum::<usize>() + surface.indices.len())
        }),
        texture: model.images.iter().map(|image| 4 * image.width as usize * image.height as usize).sum(),
    }
}

impl ClipReport {
    pub fn of(model: &Model, raw_clip: &RawClip) -> Self {
        let lead_in = raw_clip.lead_in();
        let prepared = model.prepare(raw_clip, ClipVariant { trim: lead_in > 0.0, ..ClipVariant::default() }).ok();
        let clip = prepared.as_ref().map_or_else(|| model.clip(raw_clip), |prepared| prepared.clip.clone());
        let ends = [0.0, clip.duration].map(|time| model.skeleton.matrices(&clip.pose_at(time), Default::default()));
        let root = moonrig_core::rig::find_root(model, raw_clip);
        let hips = model.humanoid.joint(Role::HIPS).or(root);
        let moved = |joint: usize| ends[1][joint].translation - ends[0][joint].translation;
        let travel = hips.map(|joint| moved(joint).with_y(0.0)).unwrap_or_default();
        let body_joints = hips.map_or_else(
            || (0..ends[0].len()).collect(),
            |joint| model.skeleton.subtree(joint).into_iter().map(|(joint, _)| joint).collect::<Vec<_>>(),
        );
        let gait = prepared.as_ref().map(|prepared| &prepared.gait);
        let contacts = gait.into_iter().flat_map(|gait| &gait.contacts);
        let feet = model.landmarks().feet.iter().flat_map(|feet| &feet.all).map(|foot| &foot.name);
        let is_stepless = |foot: &&std::sync::Arc<str>| {
            gait.is_some_and(|gait| {
                gait.velocity.length() > 0.0 && gait.contacts.iter().all(|contact| contact.foot != **foot)
            })
        };
        Self {
            rise: hips.map_or(0.0, |joint| moved(joint).y),
            heading: heading(model, &clip),
            stepless_feet: feet.filter(is_stepless).map(|foot| foot.to_string()).collect(),
            name: raw_clip.name.clone(),
            duration: model.clip(raw_clip).duration,
            fps: clip.source_rate,
            lead_in,
            loop_seam: body_joints.into_iter().map(|joint| moved(joint).distance(travel)).fold(0.0, f32::max),
            ground_speed: gait.map_or(0.0, |gait| gait.velocity.length()),
            travel: root.map_or(0.0, |_| travel.length()),
            contacts: contacts.map(|c| ContactReport { foot: c.foot.to_string(), from: c.down, to: c.up }).collect(),
            channels: raw_clip.tracks.len(),
            cycles: Vec::new(),
            is_cycle: gait.is_some_and(|gait| gait.is_cycle),
        }
    }

    /// Whether `cycle = true` finds a loop in it.
    fn has_strides(&self) -> bool {
        self.is_cycle || self.cycles.iter().any(|cycle| cycle.speed > 0.0)
    }

    fn is_named_as_gait(&self) -> bool {
        GAITS.iter().any(|word| self.name.to_lowercase().contains(word))
    }
}

/// Measures a clip's heading in degrees, over its first half second. A capture's very first frame is often a T-pose
/// that faces elsewhere.
fn heading(model: &Model, clip: &moonrig_core::rig::Clip) -> f32 {
    if model.body().is_err() {
        return 0.0;
    }
    let facing = |time: f64| {
        let matrices =
            model.skeleton.matrices(&clip.pose_at(time), glam::Affine3A::from_rotation_y(model.humanoid.turn));
        glam::Vec2::from_angle(HumanoidPose { humanoid: &model.humanoid, matrices: &matrices }.heading())
    };
    (1..=10).map(|step| facing(0.05 * f64::from(step))).sum::<glam::Vec2>().to_angle().to_degrees().round() + 0.0
}

//! Exports one character's animation graph for an engine: as JSON, tables and a diagram, with a GLB of the clips that
//! it uses.

mod data;
mod describe;
mod diagram;
mod proof;
mod table;

pub use proof::Proof;

use super::glb::{self, Visibility};
use super::root_bone::RootBone;
use crate::save::Recogniser;
use describe::{Describer, UsedClip};
use moonrig_core::error::{Result, SourceLocation};
use moonrig_core::graph::ClipOptions;
use moonrig_core::math::Transform;
use moonrig_core::rig::{Channel, RootMotionTrack, SkeletonKind};
use moonrig_core::scene::Character;
use moonrig_runtime::import::text;
use moonrig_runtime::lua::Outline;
use moonrig_runtime::pack;
use std::path::Path;
use std::sync::Arc;

const FORMAT: &str = "moonrig graph";
const VERSION: u32 = 1;
const SCHEMA: &str = "graph.schema.json";
/// The range of a clip's frames a second in the GLB. It gets its source's rate, or the least multiple of that in this
/// range.
const RATES: (f64, f64) = (30.0, 240.0);

/// The JSON's schema, which every export has, with its file's name.
pub const SCHEMA_FILE: (&str, &str) = (SCHEMA, include_str!("schema.json"));

/// The checksums of earlier schemas, which may be replaced in a folder that has no list of outputs.
const UNLISTED_SCHEMAS: [&str; 1] = ["45496cb49f2f914b"];

/// How to tell that one of an export's files, by its `name`, is from moonrig.
pub fn recogniser(name: &str) -> Recogniser {
    match name.rsplit('.').next() {
        _ if name == SCHEMA => |bytes| UNLISTED_SCHEMAS.contains(&&*crate::save::checksum(bytes)),
        Some(pack::EXTENSION) => pack::is_pack,
        Some("glb") => glb::is_from_moonrig,
        Some("json") => |bytes| super::has_format(bytes, FORMAT),
        Some("jsonl") => |bytes| bytes.split(|byte| *byte == b'\n').next().is_some_and(proof::is_heading),
        Some("md") => |bytes| table::is_from_moonrig(&text::decode(bytes)),
        Some("mmd") => |bytes| diagram::is_from_moonrig(&text::decode(bytes)),
        _ => |_| false,
    }
}

/// One character's graph as data, with the clips that it uses.
pub struct GraphExport {
    graph: data::Graph,
    character: Character,
    used: Vec<UsedClip>,
}

impl GraphExport {
    /// Describes a character's graph. `stem` is the name of its files, without an extension.
    pub fn new(character: &Character, outline: &Outline, script: &Path, stem: &str) -> Result<Self> {
        let model = character.model();
        let library = &character.library;
        let mut describer = Describer { character, script, used: Vec::new(), functions: Vec::new() };
        let layers: Vec<_> = character.graph.declared().iter().map(|layer| describer.layer(layer)).collect();
        let played = character.graph.played_clips().map(|play| Ok(play.clip.clone()));
        let declared = library.entries.keys().map(|name| library.motion(name, &ClipOptions::default()).map(Arc::new));
        let clips = declared.chain(played).map(|clip| Ok(describer.clip(&*clip?))).collect::<Result<_>>()?;
        let mut graph = data::Graph {
            schema: SCHEMA,
            format: FORMAT,
            version: VERSION,
            script: script.file_name().unwrap_or_default().to_string_lossy().into(),
            character: character.name.to_string(),
            model: format!("{stem}.glb"),
            // The GLB has the character's scale and turn on its top nodes, as a bake has, so that their clips can be
            // mixed.
            scale: 1.0,
            turn: 0.0,
            roles: model
                .humanoid
                .roles()
                .map(|(role, joint)| (role.name(), model.skeleton.joints()[joint].name.clone()))
                .collect(),
            params: character.params.defs().iter().map(describe::param).collect(),
            dropped: dropped(&describer, outline, &layers),
            layers,
            clips,
            modifiers: modifiers(&describer, outline),
            exact: Vec::new(),
            animations: describer.used.iter().map(|used| listing(used, super::model_to_character(character))).collect(),
        };
        graph.exact = exact(&graph);
        Ok(Self { graph, used: describer.used, character: character.clone() })
    }

    /// Returns the contents of each file, with its extension. With `has_root_bone`, the GLB's clips keep their travel.
    pub fn files(&self, has_root_bone: bool) -> Result<[(&'static str, Vec<u8>); 4]> {
        let model = self.character.model();
        let look = &self.character.look;
        let model_to_character = super::model_to_character(&self.character);
        let visibility: Vec<_> = (0..model.parts.len())
            .map(|part| if look.hides(part) { Visibility::Never } else { Visibility::Always })
            .collect();
        let root_bone = has_root_bone.then(|| RootBone::of(model, SkeletonKind::Played));
        let animation = |UsedClip { name, prepared }: &UsedClip| {
            let clip = &prepared.clip;
            let times: Arc<[f32]> = frame_times(clip).map(|time| time as f32).collect();
            let mut poses: Vec<_> = frame_times(clip)
                .map(|time| model.skeleton.transform_roots(clip.pose_at(time), model_to_character))
                .collect();
            // A clip also holds what its file left in a rest pose that is not the played one.
            let first = clip.pose_at(0.0);
            let rest = model.skeleton.rest_pose();
            let travel = root_bone.zip(prepared.root_motion.as_ref()).map(|(bone, track)| {
                let moves: Vec<_> = frame_times(clip).map(|time| travel_at(track, time, model_to_character)).collect();
                bone.carry(&model.skeleton, &mut poses, &times, &moves)
            });
            let is_wanted = |channel: Channel| {
                clip.keyed.get(channel) > 0.0
                    || !first.get(channel).abs_diff_eq(rest.get(channel), 1e-4)
                    || root_bone.is_some_and(|bone| channel.joint().map(RootBone::Own) == Some(bone))
            };
            let mut tracks = super::bake::tracks(&model.skeleton, &times, &poses, is_wanted);
            tracks.extend(travel.into_iter().flatten());
            glb::Animation { name: name.clone(), times, tracks, camera: Vec::new() }
        };
        Ok([
            ("json", super::pretty(&self.graph).into()),
            ("md", table::write(&self.graph).into()),
            ("mmd", diagram::write(&self.graph).into()),
            (
                "glb",
                glb::write(&[glb::Member {
                    name: None,
                    model,
                    rigging: SkeletonKind::Played,
                    root: model_to_character,
                    adds_root_bone: root_bone == Some(RootBone::Added),
                    visibility,
                    has_stubs: false,
                    animations: self.used.iter().map(animation).collect(),
                }])?,
            ),
        ])
    }

    /// Summarises for the user what the JSON describes exactly, and what it leaves out.
    pub fn report(&self) -> String {
        let dropped = self.graph.dropped.iter().map(|item| format!("\n  dropped: {}: {}", item.location, item.what));
        let exact = Some(self.graph.exact.join(", ")).filter(|list| !list.is_empty()).unwrap_or("nothing".into());
        let found = &self.character.model().findings;
        let rigging = if found.linked.is_empty() && found.rescaled.is_empty() {
            ""
        } else {
            "\n  its skeleton has other parents or scales than its file's; bake with --as-played for clips that fit it"
        };
        format!("the JSON of {}:\n  exact: {exact}{}{rigging}", self.graph.character, dropped.collect::<String>())
    }
}

fn frame_times(clip: &moonrig_core::rig::Clip) -> impl Iterator<Item = f64> {
    let rate =
        (clip.source_rate.max(1.0) * (RATES.0 / clip.source_rate.max(1.0) - 1e-3).ceil()).clamp(RATES.0, RATES.1);
    let spans = (clip.duration * rate - 1e-2).ceil().max(0.0);
    (0..=spans as usize).map(move |frame| clip.duration * frame as f64 / spans.max(1.0))
}

/// How far a clip has taken its character by `time`, in the character's space at the start.
fn travel_at(track: &RootMotionTrack, time: f64, model_to_character: Transform) -> Transform {
    let delta = track.at(time);
    let offset = describe::on_ground(model_to_character, delta.offset.as_vec2());
    let translation = glam::Vec3::new(offset.x, delta.rise as f32 * model_to_character.scale.y, offset.y);
    Transform { translation, rotation: glam::Quat::from_rotation_y(delta.yaw as f32), ..Transform::IDENTITY }
}

fn listing(UsedClip { name, prepared }: &UsedClip, model_to_character: Transform) -> data::Animation {
    let clip = &prepared.clip;
    let travel = prepared.root_motion.as_ref().map(|travel| {
        let row = |time: f64| {
            let delta = travel.at(time);
            let offset = describe::on_ground(model_to_character, delta.offset.as_vec2()).as_dvec2();
            let rise = travel.is_vertical().then(|| delta.rise * f64::from(model_to_character.scale.y));
            [offset.x, offset.y, delta.yaw.to_degrees()]
                .into_iter()
                .chain(rise)
                .map(moonrig_core::math::rounded)
                .collect()
        };
        frame_times(clip).map(row).collect()
    });
    data::Animation { name: name.clone(), duration: clip.duration, travel }
}

/// Describes the modifiers in the order that they run. A model's built-in springs are left out, since no line declared
/// them.
fn modifiers(describer: &Describer, outline: &Outline) -> Vec<data::Modifier> {
    let declared = describer
        .character
        .modifiers
        .iter()
        .filter_map(|instance| outline.modifiers.iter().find(|declaration| *declaration.name == *instance.name));
    let modifier = |declaration: &moonrig_runtime::lua::Declaration| data::Modifier {
        name: declaration.name.clone(),
        kind: declaration.kind,
        settings: declaration.settings.to_json(&|location| serde_json::json!(describer.location(location))),
        location: describer.location(&declaration.location),
    };
    declared.map(modifier).collect()
}

fn dropped(describer: &Describer, outline: &Outline, layers: &[data::Layer]) -> Vec<data::Dropped> {
    let values = describer
        .functions
        .iter()
        .map(|location| ("a Lua function as a value, which the engine must supply".into(), location.clone()));
    let others = outline.left_out.iter().map(|(what, location)| (what.clone(), describer.location(location)));
    let whole_script = SourceLocation { file: describer.script.display().to_string(), line: None };
    let gaits = layers.iter().filter(|layer| layer.motion.all().into_iter().any(data::Motion::is_gaits)).map(|layer| {
        let what =
            format!("the warping, leaning and step timing of gaits in '{}', which becomes a blend space", layer.name);
        (what, describer.location(&whole_script))
    });
    let matching =
        describer.character.graph.declared().iter().filter(|layer| layer.motion.has_matching()).map(|layer| {
            let what = format!(
                "the motion matching in '{}', which becomes an empty motion; bake it, or use gaits",
                layer.name
            );
            (what, describer.location(&whole_script))
        });
    let mut dropped: Vec<_> = values
        .chain(others)
        .chain(gaits)
        .chain(matching)
        .map(|(what, location)| data::Dropped { what, location })
        .collect();
    dropped.sort_by_key(|item| (item.location.file.clone(), item.location.line, item.what.clone()));
    dropped.dedup();
    dropped
}

/// Counts in words each kind of thing that was exported exactly.
fn exact(graph: &data::Graph) -> Vec<String> {
    let motions: Vec<_> = graph.layers.iter().flat_map(|layer| layer.motion.all()).collect();
    let machines = || {
        motions
            .iter()
            .filter_map(|motion| if let data::Motion::Machine(machine) = motion { Some(machine) } else { None })
    };
    let transitions = machines()
        .flat_map(|machine| &machine.transitions)
        .filter(|transition| !matches!(transition.when, data::Value::Function { .. }));
    let counts = [
        ("parameter", graph.params.len()),
        ("layer", graph.layers.len()),
        ("state", machines().map(|machine| machine.states.len()).sum()),
        ("transition", transitions.count()),
        (
            "blend space",
            motions.iter().filter(|motion| matches!(motion, data::Motion::Blend(blend) if !blend.gaits)).count(),
        ),
        ("clip", graph.animations.len()),
        ("modifier setting table", graph.modifiers.iter().filter(|modifier| modifier.kind != "modifier").count()),
    ];
    let words = |(noun, count): (&str, usize)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    counts.into_iter().filter(|(_, count)| *count > 0).map(words).collect()
}

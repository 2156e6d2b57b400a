//! Finds the vectors of the selection's declarations that stand for a place, and where each lies in the world.

use crate::editor::script::{Declaration, Node, Number};
use crate::editor::ui::Status;
use crate::editor::ui::selection::Selection;
use glam::{Mat3, Vec3};
use moonrig_core::rig::Socket;
use moonrig_core::scene::{Character, Scene};
use moonrig_core::setup::{offset_in_joint, rest_axes};
use moonrig_runtime::lua::Subject;

/// A vector of the script that can be dragged in the picture.
#[derive(Clone)]
pub(super) struct Handle {
    pub name: String,
    pub parts: [Number; 3],
    /// Where it is in the world.
    pub position: Vec3,
    /// How far it moves in the world for one unit of each part.
    pub axes: Mat3,
    /// Whether a free drag keeps its height.
    pub stays_level: bool,
}

/// Lists the handles that have a literal to rewrite.
pub(super) fn of(selection: &Selection, status: &Status) -> Vec<Handle> {
    let subject = selection.subject(status.scene);
    let character = selection.character(status.scene).filter(|character| character.has_ticked());
    let mut handles = Vec::new();
    for declaration in status.declarations.of(&subject).iter() {
        match (&subject, character) {
            (Subject::Piece(_), _) => {
                let handle = Handle::new(
                    declaration.function,
                    declaration.options.field("position"),
                    Vec3::ZERO,
                    Mat3::IDENTITY,
                );
                handles.extend(handle.map(|handle| Handle { stays_level: true, ..handle }));
            }
            (_, Some(character)) => handles.extend(of_character(declaration, character, status.scene)),
            _ => {}
        }
    }
    handles
}

impl Handle {
    /// Makes a handle for a vector that is measured from `origin` along `axes`.
    fn new(name: &str, vector: Option<&Node>, origin: Vec3, axes: Mat3) -> Option<Self> {
        let Node::Vector(parts) = vector? else { return None };
        let position = origin + axes * Vec3::from(parts.each_ref().map(|part| part.value as f32));
        let is_usable = parts.iter().any(|part| part.literal().is_some()) && axes.inverse().is_finite();
        is_usable.then(|| Self { name: name.into(), parts: (**parts).clone(), position, axes, stays_level: false })
    }

    fn from_socket(name: &str, vector: Option<&Node>, character: &Character, socket: Socket) -> Option<Self> {
        let (origin, rotation) = character.has_ticked().then(|| character.socket_in_world(&socket))?;
        Self::new(name, vector, origin.as_vec3(), Mat3::from_quat(rotation))
    }
}

fn of_character(declaration: &Declaration, character: &Character, scene: &Scene) -> Vec<Handle> {
    let (name, options) = (declaration.name.as_deref().unwrap_or_default(), &declaration.options);
    match declaration.function {
        "ik" | "look_at" => ["target", "pole"]
            .into_iter()
            .filter_map(|field| goal(&format!("{name} {field}"), options.field(field)?, character, scene))
            .collect(),
        "socket" => {
            let base =
                options.text("joint").map_or(Ok(Socket::on(character.model(), None)), |joint| character.socket(joint));
            Vec::from_iter(
                base.ok().and_then(|base| Handle::from_socket(name, options.field("position"), character, base)),
            )
        }
        "spring" => {
            let colliders = options.field("colliders").into_iter().flat_map(Node::items);
            let ends =
                colliders.zip(1..).flat_map(|(collider, number)| ["offset", "to"].map(|end| (collider, number, end)));
            ends.filter_map(|(node, number, end)| {
                collider(&format!("{name} collider {number} {end}"), node, end, character)
            })
            .collect()
        }
        _ => Vec::new(),
    }
}

/// Makes a handle for a point in the world, or for an offset from a socket, a joint or a character.
fn goal(name: &str, goal: &Node, character: &Character, scene: &Scene) -> Option<Handle> {
    if matches!(goal, Node::Vector(_)) {
        return Handle::new(name, Some(goal), Vec3::ZERO, Mat3::IDENTITY);
    }
    let owner = goal.text("character").map_or(Some(character), |other| scene.characters.get(other))?;
    let joint = goal.text("joint").map(|joint| owner.model().joint(joint)).transpose().ok()?;
    let on_joint = Socket { joint, offset: Vec3::ZERO, rotation: rest_axes(owner.model(), joint) };
    let socket = goal.text("socket").map_or(Ok(on_joint), |socket| owner.socket(socket)).ok()?;
    Handle::from_socket(name, goal.field("offset"), owner, socket)
}

fn collider(name: &str, collider: &Node, end: &str, character: &Character) -> Option<Handle> {
    let joint = character.model().joint(collider.text("joint")?).ok()?;
    let to_world = character.joint(joint);
    let [x, y, z] =
        Vec3::AXES.map(|axis| Some(to_world.transform_vector3(offset_in_joint(character.model(), joint, axis).ok()?)));
    Handle::new(name, collider.field(end), to_world.translation.into(), Mat3::from_cols(x?, y?, z?))
}

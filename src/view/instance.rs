//! One character as a device sees it: a model in a pose, somewhere in the world.

use glam::{Affine3A, Vec3, Vec4};
use moonrig_core::ground::MAX_CAST_DISTANCE;
use moonrig_core::math::Transform;
use moonrig_core::modifier::face::VisemeLipSync;
use moonrig_core::modifier::{Displacement, ModifierInstance, VertexEffect};
use moonrig_core::rig::{Model, Pose, Role, Side};
use moonrig_core::scene::{Character, DebugLine, Finish, Look, srgb};
use std::sync::Arc;

/// One posed model to draw.
#[derive(Clone, Debug)]
pub struct RenderInstance {
    pub name: Arc<str>,
    pub model: Arc<Model>,
    /// From model space to the world: position, yaw, the turn to face +Z, and the script's scale.
    pub root: Transform,
    pub pose: Pose,
    /// Every joint in world space.
    pub joints: Vec<Affine3A>,
    pub look: Look,
    /// The world Y of the ground beneath it, in metres. A camera that follows it rises by this.
    pub ground_height: f32,
}

impl RenderInstance {
    pub fn new(name: Arc<str>, model: Arc<Model>, root: Transform, pose: Pose) -> Self {
        let joints = model.skeleton.matrices(&pose, root.matrix());
        Self { name, model, root, pose, joints, look: Look::default(), ground_height: 0.0 }
    }

    /// Takes a snapshot of a character's last published pose, which is that of `time` in scene seconds.
    pub fn of(character: &Character, time: f64) -> RenderInstance {
        let model = character.model().clone();
        let root = character.root().matrix();
        let joints = character.model_joints()[..model.skeleton.joints().len()]
            .iter()
            .map(|joint| root * joint.matrix())
            .collect();
        let effect = character
            .modifiers
            .iter()
            .find_map(ModifierInstance::of_kind::<VertexEffect>)
            .and_then(|(_, shown)| shown.clone());
        let effect = effect.map(|effect| Box::new(Displacement { time: time as f32, ..effect }));
        let mut look = Look { effect, ..character.look.clone() };
        for (lips, state) in character.modifiers.iter().filter_map(ModifierInstance::of_kind::<VisemeLipSync>) {
            lips.hide_pictures(state, &mut look.hidden);
        }
        RenderInstance {
            name: character.name.clone(),
            model,
            root: character.root(),
            pose: character.pose.clone(),
            joints,
            look,
            ground_height: ground_height(character),
        }
    }

    /// A joint's position in the world.
    pub fn joint_position(&self, joint: usize) -> Vec3 {
        self.joints[joint].translation.into()
    }

    /// Returns a copy in the bind pose, in which no mesh is bent. Each skin's top joint, and any joint in no skin, is
    /// as at rest.
    pub fn in_bind_pose(&self) -> Self {
        let skeleton = &self.model.skeleton;
        let joints = self.model.bind_matrices(self.root.matrix());
        let look = Look { effect: None, ..self.look.clone() };
        Self { joints, pose: skeleton.rest_pose().clone(), look, ..self.clone() }
    }

    pub fn ghost(mut self, tint: Vec4) -> Self {
        self.look.finish = Finish::Ghost(tint);
        self
    }

    /// A line from each joint of the body to its parent and a dot on it, outlined to show against any colour.
    pub fn skeleton_lines(&self) -> Vec<DebugLine> {
        let body = &self.model.landmarks().body;
        let joints = self.model.skeleton.joints();
        let mut colors = vec![None; joints.len()];
        for &joint in body {
            colors[joint] = Some(srgb(side_color(&self.model, joint)));
        }
        let mut lines = Vec::new();
        for (joint, color) in colors.iter().enumerate().filter_map(|(joint, color)| Some((joint, (*color)?))) {
            let parent = joints[joint].parent.filter(|parent| colors[*parent].is_some());
            if let Some(parent) = parent {
                lines.push(DebugLine::line(self.joint_position(parent), self.joint_position(joint), color, 1.8));
            }
            lines.push(DebugLine::point(self.joint_position(joint), color, 4.5));
        }
        outlined(lines)
    }
}

/// Returns the world Y for a following camera to rise by. A controller's is its own, so that the camera neither drops
/// at a ledge before the character does nor jerks up each stair.
fn ground_height(character: &Character) -> f32 {
    let position = character.movement.position;
    if let Some(controller) = &character.movement.controller {
        return (position.y + controller.step_offset()) as f32;
    }
    let height = character.height_above_ground(position);
    if height < MAX_CAST_DISTANCE { position.y as f32 - height } else { position.y as f32 }
}

/// Equal instances draw the same picture.
impl PartialEq for RenderInstance {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model)
            && (&self.joints, &self.pose, &self.look) == (&other.joints, &other.pose, &other.look)
    }
}

/// A joint's colour as `0xrrggbb`: blue on a humanoid's left, orange on its right, and otherwise ivory.
pub fn side_color(model: &Model, joint: usize) -> u32 {
    match model.skeleton.ancestry(joint).find_map(|joint| model.humanoid.role_of(joint)).and_then(Role::side) {
        Some(Side::Left) => 0x59b0ff,
        Some(Side::Right) => 0xff9a3d,
        _ => 0xfff3d6,
    }
}

/// Puts a dark edge behind debug lines, so that they show against any colour.
pub fn outlined(lines: Vec<DebugLine>) -> Vec<DebugLine> {
    let edge =
        |line: &DebugLine| DebugLine { color: [0.0, 0.0, 0.0, 0.75 * line.color[3]], width: line.width + 2.0, ..*line };
    lines.iter().map(edge).chain(lines.iter().copied()).collect()
}

//! Recovers the bind pose: the pose that a skin was bound in. Exporters often leave a frame of animation where the rest
//! pose should be, and then this is the pose that the rig was built in.

use super::axes::{Axis, AxisHints};
use crate::math::{Bounds, Transform, rotation_from_matrix};
use crate::rig::{HumanoidPose, Joint, Model, Pose, Role, Skin, mirrored_name};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};

/// A trunk or foot that rests more than this many radians from how it was bound is posed.
const POSED: f32 = 0.15;
/// A creature whose sides differ by more than this fraction of the gaps between them is in the middle of a move.
const UNEVEN: f32 = 0.15;

/// A bind pose that can stand in for the rest pose. [`Model::bind_matrices`] gives the one to show.
pub struct BindPose {
    /// The pose, rotated to lie along the model's axes, with its anchor where that rests. Joints that no skin names
    /// keep their rest.
    pub pose: Pose,
    /// Each joint of `pose` in model space.
    pub matrices: Vec<Affine3A>,
    /// The rotation from the mesh's own space to model space.
    mesh_rotation: Quat,
}

impl BindPose {
    /// Recovers it from the skins. `anchor` is the hips, or any joint of the body where those are unknown.
    pub fn find(model: &Model, anchor: usize) -> Option<Self> {
        let skeleton = &model.skeleton;
        let bound = bound_matrices(model, anchor)?;
        let rest = skeleton.rest_matrices()[anchor];
        let bound_anchor = bound[anchor]?;
        // Exporters keep a mesh's space to whole quarter turns from the model's.
        let matrix3 = snapped_to_axes(rest.matrix3 * bound_anchor.matrix3.inverse());
        let mesh = Affine3A { matrix3, translation: rest.translation - matrix3 * bound_anchor.translation };
        let mut pose = skeleton.rest_pose().clone();
        let mut matrices = Vec::<Affine3A>::new();
        // These are the matrices as bound, which differ from `matrices` where a joint has been scaled since.
        let mut unscaled: Vec<Affine3A> = Vec::new();
        for (index, joint) in skeleton.joints().iter().enumerate() {
            let above = |all: &[Affine3A]| joint.parent.map_or(Affine3A::IDENTITY, |parent| all[parent]);
            let parent = if index == anchor { above(&matrices) } else { above(&unscaled) };
            let carries_anchor = index < anchor && skeleton.ancestry(anchor).any(|above| above == index);
            let as_bound = if carries_anchor { None } else { bound[index].map(|matrix| mesh * matrix) };
            let local = as_bound.map(|matrix| parent.inverse() * matrix).map(|local| Transform {
                translation: local.translation.into(),
                rotation: rotation_from_matrix(local.matrix3 * Mat3A::from_diagonal(joint.rest.scale.recip())),
                scale: joint.rest.scale,
            });
            let local = local.filter(Transform::is_finite).unwrap_or(joint.rest);
            pose.set_joint(index, local);
            matrices.push(above(&matrices) * local.matrix());
            unscaled.push(as_bound.unwrap_or(parent * local.matrix()));
        }
        let is_sound = mesh.is_finite() && matrices.iter().all(Affine3A::is_finite);
        is_sound.then_some(Self { pose, matrices, mesh_rotation: rotation_from_matrix(matrix3) })
    }

    /// Recovers it with the top bone of the largest skin as the anchor.
    pub fn of_any(model: &Model) -> Option<Self> {
        let skin = model.skins.iter().max_by_key(|skin| skin.bones.len())?;
        Self::find(model, skin.bones.iter().map(|bone| bone.0).min()?)
    }

    /// Recovers a creature's bind pose, if its joints named left and right mirror each other there and not at rest.
    pub fn if_more_symmetric(model: &Model) -> Option<Self> {
        let skeleton = &model.skeleton;
        let other_side = |(index, joint): (usize, &Joint)| Some([index, skeleton.find(&mirrored_name(&joint.name))?]);
        let pairs: Vec<[usize; 2]> =
            skeleton.joints().iter().enumerate().filter_map(other_side).filter(|[a, b]| a < b).collect();
        // The fraction of the gaps between the sides that is not along the body's left-right axis.
        let unevenness = |matrices: &[Affine3A]| {
            let gaps = pairs.iter().map(|&[a, b]| (matrices[a].translation - matrices[b].translation).abs());
            let sum: Vec3A = gaps.sum();
            1.0 - sum.max_element() / sum.element_sum()
        };
        let at_rest = Some(unevenness(skeleton.rest_matrices())).filter(|fraction| *fraction > UNEVEN)?;
        Self::of_any(model)
            .filter(|bind| unevenness(&bind.matrices) < at_rest / 4.0 && bind.is_placed_as_at_rest(model))
    }

    /// Whether the bones have about the bounds that they rest in, and so were not turned or moved as a whole.
    fn is_placed_as_at_rest(&self, model: &Model) -> bool {
        let bones = || model.skins.iter().flat_map(|skin| &skin.bones).map(|bone| bone.0);
        let [bound, rest] = [&self.matrices[..], model.skeleton.rest_matrices()]
            .map(|matrices| Bounds::around(bones().map(|joint| matrices[joint].translation.into())));
        bound.min.distance(rest.min).max(bound.max.distance(rest.max)) < 0.25 * rest.size().length()
    }

    /// What a humanoid's bind pose says of its file's axes. This pose is aligned with the nodes, which may hold a frame
    /// in which the body lies down or stands side-on, so it counts only where the mesh's own space bears it out.
    pub fn hints(&self, model: &Model) -> AxisHints {
        let posture = HumanoidPose { humanoid: &model.humanoid, matrices: &self.matrices };
        let [up, left] = [posture.up(), posture.left()].map(|way| self.mesh_rotation.inverse() * way);
        let agrees = Axis::nearest(up) == Axis::nearest(posture.up());
        AxisHints { up: agrees.then(|| Axis::nearest(up)), left: agrees.then_some(left) }
    }

    /// Whether the trunk, the head or a foot of a humanoid rests otherwise than it was bound. A turn of the whole body
    /// about its own length is no difference.
    pub fn differs_from_rest(&self, model: &Model) -> bool {
        let change = |role: Role| {
            let joint = model.humanoid.joint(role)?;
            Some(rotation_from_matrix(
                model.skeleton.rest_matrices()[joint].matrix3 * self.matrices[joint].matrix3.inverse(),
            ))
        };
        let hips = change(Role::HIPS).unwrap_or(Quat::IDENTITY);
        let up = HumanoidPose { humanoid: &model.humanoid, matrices: &self.matrices }.up();
        let up = Axis::nearest(up).vector();
        let mut others = [Role::CHEST, Role::HEAD, Role::LEFT_FOOT, Role::RIGHT_FOOT].into_iter().filter_map(change);
        (hips * up).angle_between(up) > POSED || others.any(|other| other.angle_between(hips) > POSED)
    }
}

/// Each joint as it was bound, in the space of the largest skin that names the anchor or a child of it. Other skins add
/// their joints through one that they share with it.
fn bound_matrices(model: &Model, anchor: usize) -> Option<Vec<Option<Affine3A>>> {
    let joints = model.skeleton.joints();
    let is_near = |joint: usize| joint == anchor || joints[joint].parent == Some(anchor);
    let is_weighted = model.weighted_joints();
    // Some converters give a bone with no weights an identity in place of its bind matrix.
    let is_real = |(joint, bind): &(usize, Affine3A)| is_weighted[*joint] || *bind != Affine3A::IDENTITY;
    let real_bones = |skin: &Skin| Skin { bones: skin.bones.iter().copied().filter(is_real).collect() };
    let mut skins: Vec<Skin> = model.skins.iter().map(real_bones).collect();
    skins.sort_by_key(|skin| std::cmp::Reverse(skin.bones.len()));
    let first = skins.iter().find(|skin| skin.bones.iter().any(|bone| is_near(bone.0)))?;
    let mut bound = vec![None; joints.len()];
    for (joint, bind) in &first.bones {
        bound[*joint] = Some(bind.inverse()).filter(Affine3A::is_finite);
    }
    for skin in &skins {
        if let Some(mesh) = skin.bones.iter().find_map(|(joint, bind)| Some(bound[*joint]? * *bind)) {
            skin.add_bound_joints(mesh, &mut bound);
        }
    }
    // Hips with no weights of their own are left out of an FBX's skins.
    let from_child = |child: usize| Some(bound[child]? * joints[child].rest.matrix().inverse());
    bound[anchor] = bound[anchor].or_else(|| (anchor + 1..joints.len()).filter(|&j| is_near(j)).find_map(from_child));
    Some(bound)
}

/// Snaps each column of a matrix to its nearest axis, with no axis used twice.
fn snapped_to_axes(matrix: Mat3A) -> Mat3A {
    let mut columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let mut order = [0, 1, 2];
    let lean = |column: Vec3A| column.normalize_or_zero().abs().max_element();
    order.sort_by(|a, b| lean(columns[*b]).total_cmp(&lean(columns[*a])));
    let mut free = Vec3::ONE;
    for index in order {
        let column = Vec3::from(columns[index]);
        let axis = ((column.normalize_or_zero().abs() + 1.0) * free).max_position();
        free[axis] = 0.0;
        columns[index] = Vec3A::AXES[axis] * column.length().copysign(column[axis]);
    }
    Mat3A::from_cols(columns[0], columns[1], columns[2])
}

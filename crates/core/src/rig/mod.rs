//! What a character is made of: skeleton, meshes, clips, poses and bone masks. All of it is immutable once built,
//! except poses. It knows nothing of time passing, files or Lua.
//!
//! | To find | Look in |
//! | --- | --- |
//! | Sampling and blending, and bone masks | `mixer` |
//! | Local to model | `local_to_model` |
//! | Root motion extraction | `root_motion` |
//! | Retargeting | `retarget`; `rebind` chooses between that and matching joints by name |
//! | Humanoid roles, and how they are detected | `humanoid` |
//! | Legs, foot contacts and ground speed | `legs`, `gait` |
//! | Raw takes, packed for motion matching | `take` |
//! | Loops from a long take | `cycle` |
//! | Up axis, floor, bind pose and reparenting at import | `conform` |
//! | Linear and dual quaternion skinning | `skinning` |
//!
//! *Model space* is the space of a skeleton's root joints, in the model's own units, with +Y up. *Character space* is
//! model space turned about +Y so that the character faces +Z, with +X to its left.

mod analysis;
mod avatar;
mod blueprint;
mod borrowed;
mod clip;
mod conform;
mod cycle;
mod drive;
mod follower;
mod gait;
mod humanoid;
mod keys;
mod landmarks;
mod layout;
mod leg_ik;
mod leg_rig;
mod legs;
mod local_to_model;
mod material;
mod mesh;
mod mirror;
mod mixer;
mod model;
mod pose;
mod pose_features;
mod raw_clip;
mod rebind;
mod resample;
mod retarget;
mod root_motion;
mod skeleton;
mod skin_checks;
mod skinning;
mod socket;
mod take;
#[cfg(test)]
pub(crate) mod test_biped;

pub use analysis::{ANALYSIS_VERSION, BorrowedAnalysis, ModelAnalysis};
pub use avatar::*;
pub use blueprint::{Blueprint, Shape, Solid};
pub use borrowed::BorrowedClip;
pub use clip::{Clip, ClipVariant, PreparedClip, RootJoint};
pub use conform::{Authored, Axis, Corrections, Findings, RestSource, SkeletonKind};
pub use cycle::{CycleChoice, CycleKind, Cycles, TakeCycle};
pub use drive::{CharacterSpace, Drive};
pub use follower::{Follower, follow};
pub use gait::{Contact, Gait, Stance};
pub use humanoid::{BodyPart, Humanoid, HumanoidPose, Role, Side};
pub use keys::{Key, KeyTrack, bake, value_at};
pub use landmarks::{Landmarks, Lever};
pub use layout::Layout;
pub use leg_ik::{FootGoal, PosedLeg, PosedLegs};
pub use leg_rig::{LegChain, LegRig};
pub use legs::{Feet, Foot, Leg};
pub use local_to_model::{JointMatrix, LocalToModelBatch};
pub use material::*;
pub use mesh::*;
pub use mirror::{mirror, mirrored_name};
pub use mixer::{BoneMask, Mixer, Sample};
pub use model::{Model, Source};
pub use pose::Pose;
pub use pose_features::{PoseFeatureTrack, PoseFeatures};
pub use raw_clip::{Channel, Interpolation, RawClip, Track};
pub use rebind::{RebindOptions, rebind};
pub(crate) use retarget::SoleGeometry;
pub use retarget::{Anatomy, AnatomyBone, Body, BodyCache};
pub use root_motion::{RootDelta, RootMotionTrack, find_root};
pub use skeleton::{Joint, Morph, Skeleton, topological_order, unique_names};
pub use skinning::{Bone, Skinning};
pub use socket::Socket;
pub use take::{BodyPoints, LegSpace, RootFrame, RootPath, Take};

//! Turns a rig as its file has it into the one that is played, once, at import.
//!
//! Everything downstream may then assume that the rest pose stands upright on y = 0 at the origin, that each part of a
//! body hangs from the part that carries it, and that no joint of it mirrors or shears those below. The evidence is the
//! rest pose, the bind pose, the skin and the file's own clips. Those clips keep every joint where it was authored, but
//! for one rigid move of the whole file. A rig that needs none of this is left exactly as it is.

use super::{Model, Skeleton};
use crate::error::{Error, Result, bail};
use crate::math::Transform;
use crate::rig::{BodyPart, Role};
use axes::AxisHints;
use glam::{Affine3A, Mat3A, Vec2};
use reparent::Reparenter;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;

mod authored;
mod axes;
mod bind_pose;
mod evidence;
mod rebase;
mod rebuild;
mod reference_pose;
mod reparent;
mod roles;
mod upright;

pub use authored::{Authored, SkeletonKind};
pub use axes::Axis;
pub(super) use axes::snapped;

use super::HumanoidPose;
use bind_pose::BindPose;

/// What a script states about a rig, in place of what would be guessed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Corrections {
    /// Each role's name with its joint's name, or with `None` to leave it empty.
    pub roles: Vec<(String, Option<String>)>,
    /// The axis of the file that the model faces along.
    pub facing: Option<Axis>,
    /// The axis of the file that points up.
    pub up: Option<Axis>,
    /// The floor's height along the up axis, in the file's space. It holds the bits of an `f32`, so that corrections
    /// can be a map's key.
    pub floor: Option<u32>,
    /// Whether a body that stands away from the origin is brought to it.
    pub centers: Option<bool>,
    /// Where the played rest pose comes from.
    pub reference: Option<RestSource>,
    /// Each joint's name with its parent's, or with none to keep the file's.
    pub parents: Vec<(String, Option<String>)>,
    /// Whether to keep the file's parents, apart from those stated, and guess none.
    pub keeps_parents: bool,
}

/// Where the played rest pose comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RestSource {
    /// The transforms that the file's nodes hold.
    #[default]
    Nodes,
    /// The pose that the skin was bound in.
    Bind,
    /// A T-pose with the trunk that the file's clips have on average.
    Clips,
}

impl RestSource {
    /// Every choice, with its name in a script.
    pub const NAMED: [(&str, Self); 3] = [("nodes", Self::Nodes), ("bind", Self::Bind), ("clips", Self::Clips)];

    /// Returns its name in a script.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// What conforming found, or was told.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The axis of the file that points up.
    pub up: Axis,
    /// Where the floor is along the up axis, as stored.
    pub floor: f32,
    /// How far the file was moved along model X and Z, to stand at the origin.
    pub shift: Vec2,
    /// Where the played rest pose came from.
    pub reference: RestSource,
    /// Whether the rest pose was turned or moved apart from the clips, to stand where they do.
    pub is_rest_moved: bool,
    /// The joints that were given another parent.
    pub linked: Vec<usize>,
    /// The topmost joints from which a mirrored or uneven scale was taken.
    pub rescaled: Vec<usize>,
    /// Whether the joints named left lie on the body's right, so that their roles were exchanged.
    pub is_mirrored: bool,
    /// Whether the file hides where its floor or its origin is, so that each clip's own are measured when it is
    /// retargeted.
    pub is_capture: bool,
}

/// A model on its way to being conformed.
struct Conformer<'a> {
    model: Model,
    corrections: &'a Corrections,
    /// The skeleton as stored, once the model's differs from it.
    authored: Option<Skeleton>,
    placement: Transform,
    factors: Vec<Mat3A>,
    /// Frames of the model's clips. They are sampled when first needed, and again after the model has changed.
    frames: OnceCell<Vec<evidence::Frame>>,
}

/// Conforms a model. See [`Model::conformed`].
pub(super) fn conform(mut model: Model, corrections: &Corrections) -> Result<Model> {
    roles::complete(&mut model);
    if !corrections.roles.is_empty() {
        model.humanoid = model.humanoid.corrected(&model.skeleton, &corrections.roles)?;
    }
    let factors = vec![Mat3A::IDENTITY; model.skeleton.joints().len()];
    let mut conformer = Conformer {
        model,
        corrections,
        authored: None,
        placement: Transform::IDENTITY,
        factors,
        frames: OnceCell::new(),
    };
    conformer.run()?;
    Ok(conformer.finish())
}

impl Conformer<'_> {
    fn run(&mut self) -> Result<()> {
        let has_roles = self.model.humanoid.missing().next().is_none();
        let hips = if has_roles { self.model.humanoid.joint(Role::HIPS) } else { None };
        let bind = hips.and_then(|hips| BindPose::find(&self.model, hips));
        let bind = bind.filter(|bind| self.posture(&bind.matrices).is_extended());
        let is_biped = has_roles && (bind.is_some() || self.is_biped());
        let is_asked_for = self.corrections.reference == Some(RestSource::Bind);
        // An exporter that is given no mesh binds the joints as they are, often in a clip's first frame.
        let is_meant = |bind: &BindPose| !self.model.parts.is_empty() || self.posture(&bind.matrices).is_neutral();
        let bind = bind.filter(|bind| is_asked_for || is_meant(bind));
        let bind = if is_asked_for && !is_biped { BindPose::of_any(&self.model) } else { bind };
        if is_biped {
            self.fix_mirrored_sides(bind.as_ref());
        }
        let parents = self.find_parents(is_biped)?;
        // A VRM's nodes are its T-pose by its specification, however its skin was bound.
        let is_posed = |bind: &BindPose| {
            !self.rest().is_neutral() || (!self.model.humanoid.is_stated && bind.differs_from_rest(&self.model))
        };
        match (self.corrections.reference, &bind) {
            (Some(RestSource::Bind), None) => {
                bail!("rest = \"bind\" needs a skin, and a humanoid's must have been bound standing")
            }
            (Some(RestSource::Clips), _) if !is_biped => bail!("rest = \"clips\" needs a humanoid"),
            (Some(RestSource::Bind), Some(bind)) => self.rest_as_bound(bind, &parents),
            (None, Some(bind)) if is_posed(bind) => self.rest_as_bound(bind, &parents),
            (None, None) if !is_biped => {
                if let Some(bind) = BindPose::if_more_symmetric(&self.model) {
                    self.rest_as_bound(&bind, &parents);
                }
            }
            _ => {}
        }
        let has_bind_pose = bind.is_some();
        let hints = match bind {
            Some(bind) if self.model.findings.reference == RestSource::Bind && is_biped => bind.hints(&self.model),
            _ => AxisHints { up: is_biped.then(|| Axis::nearest(self.rest().up())), left: None },
        };
        self.reparent(parents, is_biped);
        if is_biped { self.stand_humanoid(has_bind_pose, hints) } else { self.stand_creature() }
    }

    fn finish(self) -> Model {
        let Self { mut model, authored, placement, factors, .. } = self;
        // The body was measured, if at all, before its facing was settled.
        model.body = Default::default();
        let Some(skeleton) = authored else { return model };
        let placed = authored::placed_skeleton(&skeleton, &placement);
        model.authored = Some(Box::new(Authored { skeleton, placement, placed, factors }));
        model.measured()
    }

    fn posture<'m>(&'m self, matrices: &'m [Affine3A]) -> HumanoidPose<'m> {
        HumanoidPose { humanoid: &self.model.humanoid, matrices }
    }

    fn rest(&self) -> HumanoidPose<'_> {
        self.posture(self.model.skeleton.rest_matrices())
    }

    fn frames(&self) -> &[evidence::Frame] {
        self.frames.get_or_init(|| evidence::sample(&self.model, self.model.humanoid.roles().map(|(_, joint)| joint)))
    }

    /// Returns the model for a change to its skeleton, having first saved the authored one.
    fn model_mut(&mut self) -> &mut Model {
        self.authored.get_or_insert_with(|| self.model.skeleton.with_rest(self.model.skeleton.rest_pose()));
        &mut self.model
    }

    /// Tells a humanoid from a beast whose bones are named like a person's, where no skin does.
    fn is_biped(&self) -> bool {
        if self.rest().is_extended() || self.corrections.reference == Some(RestSource::Clips) {
            return true;
        }
        let is_erect = |frame: &&evidence::Frame| {
            let posture = frame.posture(&self.model.humanoid);
            posture.is_extended() || posture.trunk().y > 0.85
        };
        2 * self.frames().iter().filter(is_erect).count() > self.frames().len()
    }

    /// Swaps the left and right roles of a mirrored model, whose joints named left lie on the right. Roles go by the
    /// body's own sides.
    fn fix_mirrored_sides(&mut self, bind: Option<&BindPose>) {
        let built =
            bind.map(|bind| self.posture(&bind.matrices)).or(Some(self.rest()).filter(HumanoidPose::is_neutral));
        let by_toes = built.map(|posture| posture.is_mirrored()).unwrap_or_else(|| {
            let votes = self.frames().iter().filter_map(|frame| frame.posture(&self.model.humanoid).is_mirrored());
            let (mirrored, plain): (Vec<bool>, Vec<bool>) = votes.partition(|is_mirrored| *is_mirrored);
            (mirrored.len() != plain.len()).then_some(mirrored.len() > plain.len())
        });
        let hips = self.model.humanoid.joint(Role::HIPS).unwrap_or(0);
        let is_mirrored = by_toes.unwrap_or(self.model.skeleton.rest_matrices()[hips].matrix3.determinant() < 0.0);
        let is_stated = self
            .corrections
            .roles
            .iter()
            .any(|(role, _)| Role::named(role).is_some_and(|role| role.part() == BodyPart::UpperLeg));
        if is_mirrored && !is_stated {
            self.model.humanoid.swap_sides();
            self.model.findings.is_mirrored = true;
        }
    }

    /// Each joint's parent in the body: as the script states, or as is guessed, or as in the file.
    fn find_parents(&self, is_biped: bool) -> Result<Vec<Option<usize>>> {
        let model = &self.model;
        let mut links = Reparenter::new(&model.skeleton);
        let mut is_fixed = vec![false; links.parents.len()];
        for (name, parent) in &self.corrections.parents {
            let find = |name: &str| model.joint(name).map_err(|error: Error| error.context("parents"));
            let joint = find(name)?;
            is_fixed[joint] = true;
            if let Some(parent) = parent
                && !links.link(joint, find(parent)?)
            {
                bail!("'{name}' can't hang from '{parent}', which hangs from it");
            }
        }
        if is_biped && !self.corrections.keeps_parents {
            links.join_body(model, &is_fixed, self.rest().leg_length(), || self.frames());
        }
        Ok(links.parents)
    }

    /// Makes the bind pose the rest pose. A loose joint that no skin names goes along with its parent in the body.
    fn rest_as_bound(&mut self, bind: &BindPose, parents: &[Option<usize>]) {
        let skeleton = &self.model.skeleton;
        let mut pose = bind.pose.clone();
        let is_bound = |joint: usize| self.model.skins.iter().flat_map(|skin| &skin.bones).any(|bone| bone.0 == joint);
        for (index, joint) in skeleton.joints().iter().enumerate() {
            if let Some(parent) = parents[index].filter(|parent| Some(*parent) != joint.parent && !is_bound(index)) {
                let rest = skeleton.rest_matrices();
                let with_parent = bind.matrices[parent] * rest[parent].inverse() * rest[index];
                let above = joint.parent.map_or(Affine3A::IDENTITY, |above| bind.matrices[above]);
                let local = rebase::fitted(above.inverse() * with_parent, joint.rest.scale.signum());
                pose.set_joint(index, if local.is_finite() { local } else { joint.rest });
            }
        }
        rebuild::set_rest(self.model_mut(), &pose);
        self.model.findings.reference = RestSource::Bind;
    }

    /// Gives the joints their parents in the body, and clips mirrored and uneven scale out of it.
    fn reparent(&mut self, mut parents: Vec<Option<usize>>, is_biped: bool) {
        let mut factors = rebuild::scale_factors(&self.model, &parents, is_biped);
        let is_same = self.model.skeleton.joints().iter().map(|joint| joint.parent).eq(parents.iter().copied());
        if is_same && factors.iter().all(|factor| *factor == Mat3A::IDENTITY) {
            return;
        }
        rebuild::add_mesh_holders(self.model_mut(), &factors);
        let holders = &self.model.skeleton.joints()[parents.len()..];
        parents.extend(holders.iter().map(|holder| holder.parent));
        factors.resize(parents.len(), Mat3A::IDENTITY);
        let order = Reparenter::with_parents(&self.model.skeleton, parents.clone()).order();
        let mut moved = vec![0; order.len()];
        for (new, &old) in order.iter().enumerate() {
            moved[old] = new;
        }
        if let Some(authored) = &mut self.authored {
            let joints = [authored.joints(), holders].concat();
            *authored = rebuild::renumbered(&Skeleton::new(joints, authored.morphs().to_vec()), &moved);
        }
        rebuild::renumber(&mut self.model, &moved);
        let parents: Vec<_> = order.iter().map(|&old| parents[old].map(|parent| moved[parent])).collect();
        self.factors = order.iter().map(|&old| factors[old]).collect();
        let joints = self.model.skeleton.joints();
        let is_rescaled = |joint: usize| self.factors[joint] != Mat3A::IDENTITY;
        let is_topmost = |joint: &usize| is_rescaled(*joint) && !joints[*joint].parent.is_some_and(is_rescaled);
        self.model.findings.rescaled = (0..parents.len()).filter(is_topmost).collect();
        self.model.findings.linked =
            (0..parents.len()).filter(|&joint| parents[joint] != joints[joint].parent).collect();
        rebuild::reparent(&mut self.model, &parents, &self.factors);
        self.frames.take();
    }
}

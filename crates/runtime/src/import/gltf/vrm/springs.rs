//! Spring chains, from `VRMC_springBone` in any glTF or from VRM 0.x's `secondaryAnimation`.

use super::{Kind, Vrm, Warnings, colliders::Colliders, fields, or_warn};
use glam::{Vec3, Vec3A};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Collider, Skeleton, SpringChain, SpringJoint};
use serde_json::Value;

/// Metres that VRM 0.x adds past a chain's last joint.
const VRM0_TAIL: f32 = 0.07;

impl Vrm<'_> {
    pub fn springs(&self, skeleton: &Skeleton, warnings: &mut Warnings) -> (Vec<SpringChain>, Vec<Collider>) {
        let read = match self.document.extensions.get("VRMC_springBone") {
            Some(root) => self.spring_bone(root, warnings),
            None if self.kind == Kind::Vrm0 => self.secondary_animation(skeleton, warnings),
            None => Ok(Default::default()),
        };
        or_warn(read, "spring data", warnings).unwrap_or_default()
    }

    fn spring_bone(&self, root: &Value, warnings: &mut Warnings) -> Result<(Vec<SpringChain>, Vec<Collider>)> {
        let (colliders, ends) = (Colliders::of_spring_bone(self, root, warnings)?, self.tree.subtree_ends());
        let mut chains = Vec::new();
        for (index, spring) in fields::list(root, "springs")?.iter().enumerate() {
            let chain = self.listed_joints(spring, &ends).and_then(|joints| {
                Ok(SpringChain { joints, ..self.empty_chain(spring, "name", &colliders, warnings)? })
            });
            chains.extend(or_warn(chain, format_args!("spring {index}"), warnings));
        }
        chains.retain(|chain| !chain.joints.is_empty());
        Ok((chains, colliders.all))
    }

    fn listed_joints(&self, spring: &Value, ends: &[usize]) -> Result<Vec<SpringJoint>> {
        let joint = |source: &Value| settings(self.joint(&source["node"])?, source, "stiffness");
        let joints: Vec<SpringJoint> = fields::list(spring, "joints")?.iter().map(joint).collect::<Result<_>>()?;
        for &[SpringJoint { joint: above, .. }, SpringJoint { joint: below, .. }] in joints.array_windows() {
            if !(above + 1..ends[above]).contains(&below) {
                bail!("'{}' is not below '{}'", self.tree.joints[below].name, self.tree.joints[above].name);
            }
        }
        Ok(joints)
    }

    fn secondary_animation(
        &self,
        skeleton: &Skeleton,
        warnings: &mut Warnings,
    ) -> Result<(Vec<SpringChain>, Vec<Collider>)> {
        let root = &self.root["secondaryAnimation"];
        let (colliders, ends) = (Colliders::of_secondary_animation(self, root, warnings)?, self.tree.subtree_ends());
        let (mut chains, mut taken) = (Vec::new(), vec![false; ends.len()]);
        for (index, group) in fields::list(root, "boneGroups")?.iter().enumerate() {
            let read = self.empty_chain(group, "comment", &colliders, warnings).and_then(|empty| {
                let joints = self.swinging_joints(group, &ends, &mut taken, warnings)?;
                self.split(skeleton, &joints, &empty)
            });
            chains.extend(or_warn(read, format_args!("spring group {index}"), warnings).unwrap_or_default());
        }
        Ok((chains, colliders.all))
    }

    /// In VRM 0.x all that is below a listed bone swings. A joint belongs to the first group that reaches it.
    fn swinging_joints(
        &self,
        group: &Value,
        ends: &[usize],
        taken: &mut [bool],
        warnings: &mut Warnings,
    ) -> Result<Vec<SpringJoint>> {
        // The misspelling is the specification's.
        let settings = settings(0, group, "stiffiness")?;
        let mut joints = Vec::new();
        for node in fields::list(group, "bones")?.iter().filter(|node| **node != -1) {
            let Some(top) = or_warn(self.joint(node), "spring bone", warnings) else { continue };
            let mut joint = top;
            while joint < ends[top] {
                if std::mem::replace(&mut taken[joint], true) {
                    joint = ends[joint];
                } else {
                    joints.push(SpringJoint { joint, ..settings });
                    joint += 1;
                }
            }
        }
        Ok(joints)
    }

    /// A chain follows first children, and each further child starts another.
    fn split(&self, skeleton: &Skeleton, joints: &[SpringJoint], empty: &SpringChain) -> Result<Vec<SpringChain>> {
        let runs = joints.chunk_by(|above, below| self.tree.joints[below.joint].parent == Some(above.joint));
        let chain = |run: &[SpringJoint]| {
            self.data.spend(2 * empty.colliders.len() + empty.name.len() / 4)?;
            let tail = run.last().map(|last| vrm0_tail(skeleton, last.joint));
            Ok(SpringChain { joints: run.into(), tail, ..empty.clone() })
        };
        runs.map(chain).collect()
    }

    fn empty_chain(&self, source: &Value, name: &str, all: &Colliders, warnings: &mut Warnings) -> Result<SpringChain> {
        let center = source.get("center").filter(|node| !node.is_null() && **node != -1);
        Ok(SpringChain {
            name: source[name].as_str().unwrap_or_default().into(),
            joints: Vec::new(),
            tail: None,
            colliders: all.met_by(source, self, warnings)?,
            center: center.and_then(|node| or_warn(self.joint(node), "spring centre", warnings)),
        })
    }
}

/// In the joint's own space: its first child, or else a little way on along the bone that leads to it.
fn vrm0_tail(skeleton: &Skeleton, joint: usize) -> Vec3 {
    let (joints, rest) = (skeleton.joints(), skeleton.rest_matrices());
    if let Some(child) = joints.get(joint + 1).filter(|next| next.parent == Some(joint)) {
        return child.rest.translation;
    }
    let above = joints[joint].parent.map_or(Vec3A::ZERO, |parent| rest[parent].translation);
    let onward = (rest[joint].translation - above).normalize_or_zero() * VRM0_TAIL;
    let tail = rest[joint].inverse().transform_vector3(onward.into());
    if tail.is_finite() { tail } else { Vec3::ZERO }
}

fn settings(joint: usize, source: &Value, stiffness: &str) -> Result<SpringJoint> {
    let down = fields::vector(source, "gravityDir", Vec3::NEG_Y)?.normalize_or_zero();
    Ok(SpringJoint {
        joint,
        radius: fields::number(source, "hitRadius", 0.0)?.max(0.0),
        stiffness: fields::number(source, stiffness, 1.0)?.max(0.0),
        gravity: down * fields::number(source, "gravityPower", 0.0)?,
        drag: fields::number(source, "dragForce", 0.5)?.clamp(0.0, 1.0),
    })
}

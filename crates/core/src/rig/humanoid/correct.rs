//! The roles that a script states, over what was guessed.

use super::Humanoid;
use crate::error::{Error, Result, bail};
use crate::rig::Skeleton;

impl Humanoid {
    /// `roles` has each role with its joint's name, or with none to leave it empty.
    pub fn corrected(&self, skeleton: &Skeleton, roles: &[(String, Option<String>)]) -> Result<Self> {
        let mut given: Vec<(&str, usize)> = Vec::new();
        for (role, name) in roles.iter().filter_map(|(role, name)| Some((role, name.as_ref()?))) {
            let unknown = || Error::unknown("joint", name, skeleton.joints().iter().map(|joint| &joint.name));
            let joint = skeleton.find(name).ok_or_else(|| unknown().context(role))?;
            if let Some((other, _)) = given.iter().find(|(_, other)| *other == joint) {
                bail!("joint '{name}' can't be both {other} and {role}");
            }
            given.push((role, joint));
        }
        let stands = |role: &str, joint: &usize| {
            roles.iter().all(|(other, _)| other != role) && given.iter().all(|(_, other)| other != joint)
        };
        let kept = self
            .roles()
            .filter(|(role, joint)| stands(role, joint))
            .map(|(role, joint)| -> (&str, _) { (role, joint) });
        let humanoid = Self::given(skeleton, kept.chain(given.iter().copied()));
        for (role, joint) in humanoid.roles() {
            let parent = Self::parent_role(role).and_then(|parent| Some((parent, humanoid.joint(parent)?)));
            let is_upside_down = |(_, parent): &(_, usize)| skeleton.ancestry(*parent).any(|above| above == joint);
            if let Some((parent, _)) = parent.filter(is_upside_down) {
                bail!("{role} must lie below {parent}, but '{}' lies above it", skeleton.joints()[joint].name);
            }
        }
        for &(role, joint) in &given {
            let role_of = |above| humanoid.roles().find(|other| other.1 == above).map(|other| other.0);
            let mut line = std::iter::successors(Self::parent_role(role), |role| Self::parent_role(role));
            let carrier =
                skeleton.ancestry(joint).skip(1).find_map(role_of).filter(|carrier| !super::CENTRAL.contains(carrier));
            if let Some(carrier) = carrier.filter(|carrier| line.all(|own| own != *carrier)) {
                bail!("'{}' can't be {role}, as it hangs from {carrier}", skeleton.joints()[joint].name);
            }
        }
        Ok(humanoid)
    }
}

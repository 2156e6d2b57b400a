//! The table of humanoid bones, as roles.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Humanoid, Skeleton};
use serde_json::Value;

impl Vrm<'_> {
    /// `None` without a table that can be used, so that the roles are guessed.
    pub fn humanoid(&self, skeleton: &Skeleton, warnings: &mut Warnings) -> Option<Humanoid> {
        // An animation may move only a face.
        if self.kind == Kind::Plain || (self.kind == Kind::Animation && self.root["humanoid"].is_null()) {
            return None;
        }
        let roles = self.roles(warnings);
        let mut humanoid = Humanoid::given(skeleton, or_warn(roles, "humanoid table", warnings)?);
        humanoid.is_stated = true;
        Some(humanoid)
    }

    pub(super) fn head(&self) -> Option<usize> {
        let (_, bone) = self.bones().ok()?.into_iter().find(|(name, _)| *name == "head")?;
        self.joint(&bone["node"]).ok()
    }

    fn roles(&self, warnings: &mut Warnings) -> Result<Vec<(&'static str, usize)>> {
        let bones = self.bones()?;
        let mut roles: Vec<(&str, usize)> = Vec::new();
        for role in Humanoid::all_roles() {
            let name = self.bone_name(role);
            // VRM 0.x lists a bone that the model lacks with node -1.
            let Some((_, bone)) = bones.iter().find(|(own, bone)| *own == name && bone["node"] != -1) else { continue };
            let joint = self.joint(&bone["node"]).and_then(|joint| match roles.iter().find(|(_, own)| *own == joint) {
                Some((other, _)) => bail!("its node is already the {other}"),
                None => Ok((role, joint)),
            });
            roles.extend(or_warn(joint, format_args!("bone '{name}'"), warnings));
        }
        if !roles.iter().any(|(role, _)| *role == "hips") {
            bail!("it has no hips");
        }
        Ok(roles)
    }

    fn bones(&self) -> Result<Vec<(&str, &Value)>> {
        let table = &self.root["humanoid"];
        if self.kind != Kind::Vrm0 {
            return fields::named(table, "humanBones");
        }
        Ok(fields::list(table, "humanBones")?.iter().filter_map(|bone| Some((bone["bone"].as_str()?, bone))).collect())
    }

    /// What this version of VRM calls a role.
    fn bone_name(&self, role: &str) -> String {
        let mut words = role.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        let name = words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..]);
        match self.kind {
            Kind::Vrm0 => name.replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal"),
            _ => name,
        }
    }
}

//! What a wave or a track moves: a joint's rotation, translation or scale, or a morph.

use super::Builder;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use moonrig_core::rig::Drive;

pub(super) const TARGET_KEYS: &[&str] = &["joint", "morph", "channel", "axis"];

#[derive(Clone, Copy)]
enum JointChannel {
    Rotation,
    Translation,
    Scale,
}

const CHANNELS: &[(&str, JointChannel)] =
    &[("rotation", JointChannel::Rotation), ("translation", JointChannel::Translation), ("scale", JointChannel::Scale)];

impl Builder<'_> {
    pub(super) fn joint(&self, name: &Arg) -> LuaResult<usize> {
        name.check(self.library.model.joint(&name.text()?))
    }

    pub(super) fn morph_drives(&self, name: &Arg) -> LuaResult<Vec<Drive>> {
        Ok(name.check(self.library.model.morphs(&name.text()?))?.into_iter().map(Drive::Morph).collect())
    }

    /// The drives of a `morph`, or none if the target is a `joint`.
    pub(super) fn morph_target(&self, options: &Options) -> LuaResult<Option<Vec<Drive>>> {
        for other in ["joint", "channel", "axis"] {
            options.at_most_one(&["morph", other])?;
        }
        if options.get("morph")?.or(options.get("joint")?).is_none() {
            return options.whole.refuse(format_args!("{} needs a 'joint' or a 'morph'", options.whole.name));
        }
        options.read("morph", |morph| self.morph_drives(morph))
    }

    /// Of one joint, or of a morph on every mesh that has it.
    pub(super) fn target_drives(&self, options: &Options) -> LuaResult<Vec<Drive>> {
        let of_joint = || Ok(vec![self.joint_drive(options, self.joint(&options.need("joint")?)?)?]);
        self.morph_target(options)?.map_or_else(of_joint, Ok)
    }

    pub(super) fn joint_drive(&self, options: &Options, joint: usize) -> LuaResult<Drive> {
        let stance = self.stance();
        Ok(
            match options
                .read("channel", |channel| channel.choice("channel", CHANNELS))?
                .unwrap_or(JointChannel::Rotation)
            {
                JointChannel::Rotation => stance.rotate(joint, options.need("axis")?.axis()?),
                JointChannel::Translation => stance.translate(joint, options.need("axis")?.axis()?),
                JointChannel::Scale => stance.scale(joint, options.read("axis", Arg::axis)?),
            },
        )
    }
}

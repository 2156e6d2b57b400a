//! `hero:look_at`.

use super::Builder;
use super::ik::axes_of;
use super::modifier::declare;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, LARGEST, Options};
use crate::lua::bind::Call;
use glam::{Vec2, Vec3};
use mlua::Value;
use moonrig_core::modifier::face::Eyes;
use moonrig_core::modifier::ik::LookAt;

const SHARES: [(&str, f32); 5] = [("spine", 0.1), ("chest", 0.1), ("upper_chest", 0.15), ("neck", 0.25), ("head", 0.4)];
/// Degrees.
const YAW: f64 = 100.0;
const PITCH: f64 = 55.0;
const EYES: f64 = 20.0;
/// Seconds.
const DAMPING: f64 = 0.08;

pub fn look_at(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["target", "joints", "axis", "yaw", "pitch", "eyes", "damping"]], |builder, options| {
        let angle = |key, most: f64, usual: f64| {
            options.read(key, |arg| arg.within(0.0..=most)).map(|own| own.unwrap_or(usual).to_radians() as f32)
        };
        let (model, joints) = (&builder.library.model, builder.shares(options)?);
        let (first, last) = (joints[0].0, joints[joints.len() - 1].0);
        let pointer = axes_of(model, Some(last)) * options.read("axis", Arg::axis)?.unwrap_or(Vec3::Z);
        let (is_head, mut eyes) = (model.humanoid.joint("head") == Some(last), builder.eyes(last));
        let stated_origin = if is_head { model.avatar.look_at.as_ref().and_then(|own| own.origin) } else { None };
        let eye_origin = stated_origin.unwrap_or_else(|| builder.between(&eyes, last));
        // A limit that the script gives takes the place of the ranges that a VRM gives its eye joints.
        let has_limit = options.get("eyes")?.is_some();
        let is_mapped = |own: &Eyes| is_head && own.have_ranges() && !(has_limit && matches!(own, Eyes::Joints(_)));
        let mapped_eyes = Eyes::of(model).filter(is_mapped).map(|own| (own, axes_of(model, Some(last))));
        if mapped_eyes.is_some() {
            eyes.clear();
        }
        Ok(LookAt {
            target: builder.point(&options.need("target")?)?,
            body: axes_of(model, model.skeleton.joints()[first].parent),
            origin: eye_origin.reject_from_normalized(pointer),
            eyes: eyes.into_iter().map(|eye| (eye, axes_of(model, Some(eye)) * Vec3::Z)).collect(),
            eye_limit: angle("eyes", 90.0, if mapped_eyes.is_some() { 180.0 } else { EYES })?,
            limits: Vec2::new(angle("yaw", 180.0, YAW)?, angle("pitch", 90.0, PITCH)?),
            damping: options.read("damping", Arg::seconds)?.unwrap_or(DAMPING),
            joints,
            pointer,
            mapped_eyes,
            eye_origin,
        })
    })
}

impl Builder<'_> {
    /// The joints that turn, parents first, with running totals of their shares that end at 1.
    fn shares(&self, options: &Options) -> LuaResult<Vec<(usize, f32)>> {
        let (model, given) = (&self.library.model, options.get("joints")?);
        let share =
            |(name, arg): &(String, Arg)| Ok((arg.check(model.joint(name))?, arg.within(0.0..=LARGEST)? as f32));
        let mut joints: Vec<(usize, f32)> = match &given {
            Some(table) => table.entries()?.iter().map(share).collect::<LuaResult<_>>()?,
            None if model.humanoid.joint("head").is_none() => {
                return options.whole.refuse("found no head; name what turns, as in joints = { neck = 1, skull = 2 }");
            }
            None => SHARES.iter().filter_map(|(role, share)| Some((model.humanoid.joint(role)?, *share))).collect(),
        };
        joints.sort_by_key(|(joint, _)| *joint);
        let (blamed, name) =
            (given.as_ref().unwrap_or(&options.whole), |joint: usize| &model.skeleton.joints()[joint].name);
        for pair in joints.windows(2) {
            let (above, below) = (pair[0].0, pair[1].0);
            if model.skeleton.ancestry(below).skip(1).all(|joint| joint != above) {
                return blamed.refuse(format_args!("joint '{}' is not below '{}'", name(below), name(above)));
            }
        }
        let (total, mut so_far) = (joints.iter().map(|(_, share)| share).sum::<f32>(), 0.0);
        if total == 0.0 {
            return blamed.refuse("'joints' needs a joint with a share above 0");
        }
        for (_, share) in &mut joints {
            so_far += *share;
            *share = so_far / total;
        }
        Ok(joints)
    }

    /// None unless it is the head that is aimed.
    fn eyes(&self, aimed: usize) -> Vec<usize> {
        let model = &self.library.model;
        let eyes = ["left_eye", "right_eye"].into_iter().filter_map(|role| model.humanoid.joint(role));
        let is_head = model.humanoid.joint("head") == Some(aimed);
        eyes.filter(|&eye| is_head && model.skeleton.ancestry(eye).any(|joint| joint == aimed)).collect()
    }

    /// The middle of the eyes in the head's space, or with none the head itself.
    fn between(&self, eyes: &[usize], head: usize) -> Vec3 {
        let rest = self.library.model.skeleton.rest_matrices();
        let sum: Vec3 = eyes.iter().map(|&eye| Vec3::from((rest[head].inverse() * rest[eye]).translation)).sum();
        Some(sum / eyes.len() as f32).filter(|middle| middle.is_finite()).unwrap_or(Vec3::ZERO)
    }
}

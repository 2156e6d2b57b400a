//! `hero:ik`, and the targets and joint limits that it shares.

use super::Builder;
use super::modifier::declare;
use crate::lua::LuaResult;
use crate::lua::ScriptContext;
use crate::lua::arg::{Arg, LARGEST, Options};
use crate::lua::bind::{Call, CharacterRef, Vector};
use glam::{DVec3, Quat, Vec3};
use mlua::Value;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::modifier::ik::{CLEARLY_BENT, Chain, Limit, Range, Target, TwoBoneIk};
use moonrig_core::rig::Model;
use std::f32::consts::PI;

const MAX_BONES: usize = 256;
/// Degrees a second.
const SWIVEL: f64 = 240.0;
const LIMB_KEYS: &[&str] = &["pole", "soft", "swivel", "keep_rotation"];
const CHAIN_KEYS: &[&str] = &["limit", "limits"];
/// Each humanoid limb's roles, and the way that its hinge goes.
const LIMBS: [([&str; 3], Vec3); 4] = [
    (["left_upper_arm", "left_lower_arm", "left_hand"], Vec3::NEG_Z),
    (["right_upper_arm", "right_lower_arm", "right_hand"], Vec3::NEG_Z),
    (["left_upper_leg", "left_lower_leg", "left_foot"], Vec3::Z),
    (["right_upper_leg", "right_lower_leg", "right_foot"], Vec3::Z),
];

pub fn ik(call: &Call) -> LuaResult<Value> {
    let keys: &[&[&str]] = &[&["from", "to", "target"], LIMB_KEYS, CHAIN_KEYS];
    let name = call.arg(1, "the modifier's name").new_name()?;
    let options = call.table(2, &format!("modifier '{name}'")).options(&[&keys.concat(), &["weight"]])?;
    let builder = Builder::for_method(call)?;
    let path = builder.path(&options)?;
    let is_limited = options.get("limit")?.or(options.get("limits")?).is_some();
    match as_limb(&builder.library.model, &path).filter(|_| !is_limited) {
        Some((joints, bends)) => declare(call, keys, |builder, options| builder.limb(options, joints, bends)),
        None => declare(call, keys, |builder, options| builder.ik_chain(options, &path)),
    }
}

/// The humanoid limb that ends in a joint.
fn limb_of(model: &Model, end: usize) -> Option<([usize; 3], Vec3)> {
    LIMBS.iter().find_map(|(roles, bends)| {
        let [top, hinge, own] = roles.map(|role| model.humanoid.joint(role));
        Some(([top?, hinge?, own.filter(|&own| own == end)?], *bends))
    })
}

/// A humanoid's limb counts as two bones, whatever twist joints it has.
fn as_limb(model: &Model, path: &[usize]) -> Option<([usize; 3], Vec3)> {
    let humanoid = limb_of(model, *path.last()?).filter(|([top, hinge, _], _)| *top == path[0] && path.contains(hinge));
    humanoid.or_else(|| Some((path.try_into().ok()?, Vec3::Z)))
}

/// From the character's space to a joint's or the model's, at rest.
pub(super) fn axes_of(model: &Model, joint: Option<usize>) -> Quat {
    let rest = joint.map_or(Quat::IDENTITY, |joint| model.skeleton.rest_rotations()[joint]);
    (rest.conjugate() * model.humanoid.facing()).normalize()
}

/// A limit for each joint that the table names.
pub fn limits(table: &Arg, model: &Model) -> LuaResult<Vec<Limit>> {
    table.entries()?.iter().map(|(name, arg)| limit(Some(arg), model, arg.check(model.joint(name))?)).collect()
}

fn limit(arg: Option<&Arg>, model: &Model, joint: usize) -> LuaResult<Limit> {
    let radians = |arg: &Arg, least: f64| arg.within(least..=180.0).map(|degrees| degrees.to_radians() as f32);
    let range = match arg {
        None => Range::Ball(PI),
        Some(hinge) if hinge.value.is_table() => {
            let options = hinge.options(&[&["axis", "min", "max"]])?;
            let min = options.read("min", |min| radians(min, -180.0))?.unwrap_or(-PI);
            let max = options.read("max", |max| radians(max, -180.0))?.unwrap_or(PI);
            if min > max {
                return hinge.refuse(format_args!("the 'min' of {} is above its 'max'", hinge.name));
            }
            Range::Hinge { axis: axes_of(model, Some(joint)) * options.need("axis")?.axis()?, min, max }
        }
        Some(ball) => Range::Ball(radians(ball, 0.0)?),
    };
    Ok(Limit { joint, rest: model.skeleton.joints()[joint].rest.rotation, range })
}

impl Builder<'_> {
    /// The joints from `from` down to `to`.
    fn path(&self, options: &Options) -> LuaResult<Vec<usize>> {
        let (model, to) = (&self.library.model, options.need("to")?);
        let end = self.joint(&to)?;
        let mut path: Vec<usize> = model.skeleton.ancestry(end).collect();
        let usual = limb_of(model, end).map(|(joints, _)| joints[0]).or(path.get(2).copied());
        let name = |joint: usize| &model.skeleton.joints()[joint].name;
        let Some(top) = options.read("from", |from| self.joint(from))?.or(usual) else {
            return to.refuse(format_args!("joint '{}' has no two bones above it; give 'from'", name(end)));
        };
        match path.iter().position(|&joint| joint == top) {
            None | Some(0) => return to.refuse(format_args!("joint '{}' is not below '{}'", name(end), name(top))),
            Some(bones) if bones > MAX_BONES => {
                return to.refuse(format_args!("a chain can have at most {MAX_BONES} bones"));
            }
            Some(bones) => path.truncate(bones + 1),
        }
        path.reverse();
        Ok(path)
    }

    /// `usual` is the way that the hinge goes, in the character's space, if the limb is straight at rest.
    fn limb(&self, options: &Options, joints: [usize; 3], usual: Vec3) -> LuaResult<TwoBoneIk> {
        let (model, skeleton) = (&self.library.model, &self.library.model.skeleton);
        let [top, hinge, end] = joints.map(|joint| Vec3::from(skeleton.rest_matrices()[joint].translation));
        let bend = (hinge - top).reject_from(end - top);
        // A creature's slightest bend is the only clue to its hinge, where a humanoid's is more likely a bow.
        let least = if limb_of(model, joints[2]).is_some() { CLEARLY_BENT } else { 0.01 };
        let bends = match bend.length() > least * (top.distance(hinge) + hinge.distance(end)) {
            true => skeleton.rest_rotations()[joints[0]].conjugate() * bend.normalize(),
            false => axes_of(model, Some(joints[0])) * usual,
        };
        Ok(TwoBoneIk {
            joints,
            bends,
            target: self.point(&options.need("target")?)?,
            pole: options.read("pole", |pole| self.point(pole))?,
            soft: options.read("soft", |soft| soft.within(0.0..=1.0))?.unwrap_or(0.0) as f32,
            swivel: options.read("swivel", |speed| speed.within(0.0..=LARGEST))?.unwrap_or(SWIVEL).to_radians() as f32,
            keep_rotation: options.flag("keep_rotation")?,
        })
    }

    fn ik_chain(&self, options: &Options, path: &[usize]) -> LuaResult<Chain> {
        for key in LIMB_KEYS {
            options.read(key, |arg| arg.refuse::<()>(format_args!("'{key}' is for two bones with no limits")))?;
        }
        let (model, all) = (&self.library.model, options.get("limit")?);
        let turning = path[..path.len() - 1].iter();
        let mut chain = turning.map(|&joint| limit(all.as_ref(), model, joint)).collect::<LuaResult<Vec<_>>>()?;
        for own in options.read("limits", |table| limits(table, model))?.unwrap_or_default() {
            let Some(link) = chain.iter_mut().find(|link| link.joint == own.joint) else {
                let name = &model.skeleton.joints()[own.joint].name;
                return options.need("limits")?.refuse(format_args!("joint '{name}' is not one that this chain turns"));
            };
            *link = own;
        }
        Ok(Chain { limits: chain, end: path[path.len() - 1], target: self.point(&options.need("target")?)? })
    }

    /// A vector value in the world, or `{ character, joint, offset }`.
    pub(super) fn point(&self, arg: &Arg) -> LuaResult<Target> {
        if arg.value.as_userdata().is_some_and(|data| data.is::<CharacterRef>()) {
            return arg
                .refuse(format_args!("{} is a character; write {{ character = other, joint = \"head\" }}", arg.name));
        } else if !arg.value.is_table() {
            return self.formula(arg, Kind::Vector).map(Target::World);
        }
        let (listed, named) = arg.split()?;
        if !listed.is_empty() || !named.iter().any(|(key, _)| key.len() > 1) {
            return arg.must_be("a vector, as in mr.vec3(0, 1, 1), or { character = …, joint = …, offset = … }");
        }
        let options = arg.options(&[&["character", "joint", "offset"]])?;
        let other = options.read("character", CharacterRef::of)?.map(|other| other.0);
        if let Some(other) = other.filter(|&other| other != self.character) {
            return self.point_on(other, &options).map(Target::World);
        }
        let joint = options.read("joint", |joint| self.joint(joint))?;
        let offset = options.read("offset", |offset| self.formula(offset, Kind::Vector))?;
        let offset = offset.unwrap_or(Formula::constant(moonrig_core::expr::Value::Vector(DVec3::ZERO)));
        Ok(Target::Own { joint, axes: axes_of(&self.library.model, joint), offset })
    }

    /// It is read with the function values, before anyone moves, so the order of the characters does not matter.
    fn point_on(&self, other: usize, options: &Options) -> LuaResult<Formula> {
        let model = self.call.context.scene.borrow().characters[other].model().clone();
        let joint = options.read("joint", |name| name.check(model.joint(&name.text()?)))?;
        let offset = axes_of(&model, joint) * options.read("offset", Arg::vector)?.unwrap_or_default().as_vec3();
        let read = self.call.lua.create_function(move |lua, ()| {
            let host = ScriptContext::of(lua)?;
            let scene = host.scene.borrow();
            Ok(scene.characters[other].shown(scene.time(), |other| {
                let anchor = other.model().skeleton.transform_of(&other.pose, &other.current_root(), joint);
                Vector((anchor.translation + anchor.rotation * offset).as_dvec3())
            }))
        })?;
        self.formula(&Arg { value: Value::Function(read), ..options.whole.clone() }, Kind::Vector)
    }
}

//! `hero:spring` and `hero:jiggle`, and the constraints and springs that a model brings.

use super::Builder;
use super::modifier::declare;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, LARGEST, Options};
use crate::lua::bind::Call;
use glam::Vec3;
use mlua::Value;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::modifier::{Chain, Jiggle, ModelConstraints, ModifierInstance, Spring, SpringBone, VrmSprings};
use moonrig_core::rig::{Collider, ColliderShape, Model};

const MAX_JOINTS: usize = 256;
const MAX_COLLIDERS: usize = 64;
/// A jiggle's usual limit, as a share of the model's diagonal.
const JIGGLE_REACH: f32 = 0.02;

pub fn spring(call: &Call) -> LuaResult<Value> {
    const KEYS: &[&str] = &[
        "from",
        "to",
        "tip",
        "frequency",
        "damping",
        "gravity",
        "wind",
        "drag",
        "limit",
        "radius",
        "colliders",
        "ground",
    ];
    declare(call, &[KEYS], |builder, options| {
        let colliders = options.read("colliders", |list| builder.colliders(list))?.unwrap_or_default();
        let mut chain = builder.spring_chain(options)?;
        chain.colliders = (0..colliders.len()).collect();
        let wind = options.read("wind", |wind| builder.three_values(wind))?;
        Ok(Spring {
            chains: vec![chain],
            colliders,
            frequency: builder.unsigned_or(options, "frequency", 2.0)?,
            damping: builder.unsigned_or(options, "damping", 0.3)?,
            gravity: builder.number_or(options, "gravity", 0.0)?,
            wind: wind.unwrap_or_else(|| [0.0; 3].map(Formula::of)),
            drag: builder.unsigned_or(options, "drag", 0.0)?,
            limit: builder.unsigned_or(options, "limit", 180.0)?,
            meets_ground: options.read("ground", Arg::boolean)?.unwrap_or(Spring::is_on_ground(&builder.library.model)),
        })
    })
}

pub fn jiggle(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["joint", "frequency", "damping", "amount", "limit", "axis", "morph"]], |builder, options| {
        let (model, joint) = (&builder.library.model, builder.joint(&options.need("joint")?)?);
        let morphs = options.read("morph", |morph| builder.morph_drives(morph))?.unwrap_or_default();
        let axis = options.read("axis", Arg::axis)?.or((!morphs.is_empty()).then_some(Vec3::Y));
        let limit = options.read("limit", |limit| limit.within(1e-6..=1e6))?;
        Ok(Jiggle {
            joint,
            frequency: builder.unsigned_or(options, "frequency", 3.0)?,
            damping: builder.unsigned_or(options, "damping", 0.3)?,
            amount: builder.number_or(options, "amount", 1.0)?,
            limit: limit.map_or((JIGGLE_REACH * model.bounds.size().length()).max(1e-6), |limit| limit as f32),
            axis: axis.map(|axis| builder.stance().in_joint(joint, axis)),
            morphs,
        })
    })
}

/// The modifiers that run a VRM's node constraints and then its springs, unless the character's options turn those off.
pub(super) fn model_modifiers(options: &Options, model: &Model) -> LuaResult<Vec<ModifierInstance>> {
    let named = |name: &str| ModifierInstance::scripted(name.into(), Formula::of(1.0)).kept_last();
    let mut modifiers = Vec::new();
    if !model.avatar.constraints.is_empty() {
        modifiers.push(named("model_constraints").with(ModelConstraints));
    }
    if options.read("springs", Arg::boolean)?.unwrap_or(true) {
        modifiers.extend(VrmSprings::of_model(model).map(|springs| named("model_springs").with(springs)));
    }
    Ok(modifiers)
}

impl Builder<'_> {
    /// A vector, or a list of three values.
    pub(super) fn three_values(&self, arg: &Arg) -> LuaResult<[Formula; 3]> {
        let number = |arg| self.formula(arg, Kind::Number);
        match (arg.as_vector(), arg.value.is_table().then(|| arg.list()).transpose()?.as_deref()) {
            (Some(vector), _) => Ok(vector.to_array().map(Formula::of)),
            (_, Some([x, y, z])) => Ok([number(x)?, number(y)?, number(z)?]),
            _ => arg.must_be("a vector, or three values as in { \"2 * gust\", 0, 0 }"),
        }
    }

    /// A value that is refused if it is plainly negative.
    fn unsigned_or(&self, options: &Options, key: &str, default: f64) -> LuaResult<Formula> {
        options.get(key)?.filter(|arg| arg.number().is_ok()).map(|arg| arg.within(0.0..=LARGEST)).transpose()?;
        self.number_or(options, key, default)
    }

    fn spring_chain(&self, options: &Options) -> LuaResult<Chain> {
        let (skeleton, from) = (&self.library.model.skeleton, options.need("from")?);
        let (first, name) = (self.joint(&from)?, |joint: usize| &skeleton.joints()[joint].name);
        let to = options.get("to")?;
        let end_of_line = || std::iter::successors(Some(first), |&joint| self.only_child(joint)).take(MAX_JOINTS + 1);
        let last = to.as_ref().map_or_else(|| Ok(end_of_line().last().unwrap_or(first)), |to| self.joint(to))?;
        let to = to.unwrap_or(from);
        let count = match skeleton.ancestry(last).position(|joint| joint == first) {
            None => return to.refuse(format_args!("joint '{}' is not below '{}'", name(last), name(first))),
            Some(MAX_JOINTS..) => return to.refuse(format_args!("a spring can have at most {MAX_JOINTS} joints")),
            Some(depth) => depth + 1,
        };
        let radius = options.read("radius", |radius| radius.within(0.0..=LARGEST))?.unwrap_or(0.0);
        let knot = |joint| SpringBone { joint, radius: radius as f32 };
        let mut knots: Vec<SpringBone> = skeleton.ancestry(last).take(count).map(knot).collect();
        knots.reverse();
        let tip = options.read("tip", |tip| self.offset_in(last, tip))?;
        // A last joint with nothing below it is the end of the chain, unless it is the whole of it.
        let tip = tip.or((count == 1 || self.children(last).next().is_some()).then(|| self.bone_of(last)));
        Chain::new(skeleton, &knots, tip.unwrap_or_default()).map_or_else(
            || to.refuse(format_args!("the chain from '{}' has no length; say where it ends with 'tip'", name(first))),
            Ok,
        )
    }

    fn children(&self, joint: usize) -> impl Iterator<Item = usize> {
        let joints = self.library.model.skeleton.joints();
        (joint + 1..joints.len()).filter(move |&child| joints[child].parent == Some(joint))
    }

    fn only_child(&self, joint: usize) -> Option<usize> {
        let mut children = self.children(joint);
        children.next().filter(|_| children.next().is_none())
    }

    /// In a joint's own space: the middle of its children, or else as far on as the bone that leads to it.
    pub(super) fn bone_of(&self, joint: usize) -> Vec3 {
        let rest = |joint: usize| self.library.model.skeleton.joints()[joint].rest;
        let (sum, count) = self
            .children(joint)
            .fold((Vec3::ZERO, 0.0), |(sum, count), child| (sum + rest(child).translation, count + 1.0));
        if sum == Vec3::ZERO { rest(joint).rotation.inverse() * rest(joint).translation } else { sum / count }
    }

    fn colliders(&self, list: &Arg) -> LuaResult<Vec<Collider>> {
        let items = list.list()?;
        if items.len() > MAX_COLLIDERS {
            return list.refuse(format_args!("a spring can have at most {MAX_COLLIDERS} colliders"));
        }
        items.iter().map(|item| self.spring_collider(&item.options(&[&["joint", "radius", "offset", "to"]])?)).collect()
    }

    fn spring_collider(&self, options: &Options) -> LuaResult<Collider> {
        let (joint, rest) = (self.joint(&options.need("joint")?)?, self.library.model.skeleton.rest_matrices());
        let offset = options.read("offset", |offset| self.offset_in(joint, offset))?.unwrap_or_default();
        let far_end = |to: &Arg| match to.value {
            Value::String(_) => Ok(offset + Vec3::from((rest[joint].inverse() * rest[self.joint(to)?]).translation)),
            _ if to.as_vector().is_some() => self.offset_in(joint, to),
            _ => to.must_be("a joint's name or a vector"),
        };
        let ends = [offset, options.read("to", far_end)?.unwrap_or(offset)];
        let radius = options.need("radius")?.within(0.0..=LARGEST)? as f32;
        Ok(Collider { joint, shape: ColliderShape::Capsule { ends, radius, inside: false } })
    }

    /// From model units along the character's axes at rest, to a joint's own space.
    fn offset_in(&self, joint: usize, offset: &Arg) -> LuaResult<Vec3> {
        let model = &self.library.model;
        let in_model = model.humanoid.facing() * offset.vector()?.as_vec3();
        let own = model.skeleton.rest_matrices()[joint].inverse().transform_vector3(in_model);
        if own.is_finite() { Ok(own) } else { offset.refuse("the offset is too long, or its joint has a scale of 0") }
    }
}

//! `mr.model`: a skeleton with simple shapes on it, built in Lua.

use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::Call;
use crate::lua::options::{Options, options};
use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3, Vec4};
use indexmap::IndexMap;
use mlua::{UserData, Value};
use moonrig_core::error::Error;
use moonrig_core::math::Transform;
use moonrig_core::rig::{Blueprint, Image, Joint, Material, Model, Shape, Solid};
use moonrig_core::scene::srgb;
use std::sync::Arc;

const MAX_JOINTS: usize = 1024;
const MAX_SHAPES: usize = 1024;
/// The most entries in the `joints` lists of all skinned shapes together.
const MAX_ENVELOPES: usize = 1024;
/// The shortest length, in metres.
const SMALLEST: f64 = 1e-5;
/// The longest length, in metres.
const FARTHEST: f64 = 1e5;

#[derive(Clone, Copy, PartialEq)]
enum ShapeKind {
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Cone,
    Picture,
}

#[rustfmt::skip]
const SOLIDS: &[(&str, ShapeKind)] = &[
    ("box", ShapeKind::Box), ("sphere", ShapeKind::Sphere), ("capsule", ShapeKind::Capsule), ("cylinder", ShapeKind::Cylinder), ("cone", ShapeKind::Cone),
    ("picture", ShapeKind::Picture),
];

options! {
    /// The options of `mr.model`. Every position is in model space in the rest pose, and not relative to a parent.
    MODEL as "ModelOptions" {
        /// The skeleton's joints, each listed after its parent.
        joints: Raw("mr.JointOptions[]");
        /// The shapes that are drawn.
        shapes: Raw("mr.ShapeOptions[]"), or "none";
    }

    /// An item of a built model's `joints`.
    JOINT as "JointOptions" {
        /// The joint's name. A joint that is named after a humanoid role gets that role.
        name: NewName;
        /// The name of the parent joint.
        parent: Name, or "none";
        /// The joint's position in model space.
        position: Raw("mr.Vector") in "m", or "its parent's";
    }

    /// The options that every shape of a built model takes.
    ANY_SHAPE as "AnyShape" {
        /// The kind of shape. A picture is a flat, unlit card that faces +Z.
        shape: Choice<ShapeKind>(SOLIDS);
        /// The name by which `hide`, `show` and `pictures` refer to the shape.
        name: NewName, or "none";
        /// The shape's colour.
        color: Color, or "the default material's, or white for a picture";
        /// The joint with which the shape moves rigidly.
        joint: Name, or "the joint that `from` names, or else the first";
        /// The joints to which the shape is skinned, in place of `joint`.
        joints: Raw("string[]"), or "none";
        /// How much farther than the nearest bone another may be, and still move a vertex. More gives a softer bend.
        envelope: Float(SMALLEST..=FARTHEST) in "m", or "half the shape's thickness";
    }

    /// An item of a built model's `shapes`.
    SHAPE as "ShapeOptions" {
        ..ANY_SHAPE;
        /// The size of a box: one number, or one for each axis.
        size: Raw("number|mr.Vector") in "m", or "required for a box";
        /// The middle of a box, a sphere or a picture: a point, or a joint's name.
        position: Raw("mr.Vector|string") in "m", or "the shape's joint";
        /// The rotation of a box, a sphere or a picture about X, then Y, then Z.
        rotation: Raw("mr.Vector") in "degrees", or "none";
        /// The radius. A sphere can have one for each axis, and a capsule or a cylinder one for each end.
        radius: Raw("number|number[]|mr.Vector") in "m", or "required for a round shape";
        /// One end of a capsule or a cylinder, or the base of a cone: a point, or a joint's name.
        from: Raw("mr.Vector|string") in "m", or "required for those shapes";
        /// The other end of a capsule or a cylinder, or the tip of a cone: a point, or a joint's name.
        to: Raw("mr.Vector|string") in "m", or "required for those shapes";
        /// The path of a picture's image file.
        file: Name, or "required for a picture";
        /// The width of a picture. Its height follows from the image.
        width: Float(SMALLEST..=FARTHEST) in "m", or "required for a picture";
    }
}

const BOX_KEYS: &[&str] = &[SHAPE.size.name, SHAPE.position.name, SHAPE.rotation.name];
const SPHERE_KEYS: &[&str] = &[SHAPE.radius.name, SHAPE.position.name, SHAPE.rotation.name];
const PICTURE_KEYS: &[&str] = &[SHAPE.file.name, SHAPE.width.name, SHAPE.position.name, SHAPE.rotation.name];
const TUBE_KEYS: &[&str] = &[SHAPE.radius.name, SHAPE.from.name, SHAPE.to.name];

/// What `mr.model` returns.
#[derive(Clone)]
struct Built(Arc<Model>);

impl UserData for Built {}

/// The model, if that is what `arg` is.
pub(super) fn built(arg: &Arg) -> Option<Arc<Model>> {
    arg.as_object().map(|Built(model)| model)
}

pub fn model(call: &Call) -> LuaResult<Value> {
    let options = call.table(0, "the model").options(MODEL.table)?;
    let mut positions = RestPositions::default();
    let joints = items(&options.value(MODEL.joints)?, MAX_JOINTS)?;
    let joints = joints
        .iter()
        .enumerate()
        .map(|(index, joint)| positions.add(joint, &joints[index..]))
        .collect::<LuaResult<_>>()?;
    let shapes = options.read(MODEL.shapes, |shapes| items(shapes, MAX_SHAPES))?.unwrap_or_default();
    let shapes: Vec<Shape> = shapes.iter().map(|shape| positions.shape(call, shape)).collect::<LuaResult<_>>()?;
    if shapes.iter().map(|shape| shape.joints.len()).filter(|&count| count > 1).sum::<usize>() > MAX_ENVELOPES {
        return options.whole.refuse(format_args!("shapes that bend can list at most {MAX_ENVELOPES} joints in all"));
    }
    let model = call.context.assets.borrow_mut().build(Blueprint { joints, shapes });
    call.give(Built(model))
}

fn items(list: &Arg, most: usize) -> LuaResult<Vec<Arg>> {
    match list.list()? {
        items if (1..=most).contains(&items.len()) => Ok(items),
        items => list.refuse(format_args!("{} must have from 1 to {most} items, not {}", list.name, items.len())),
    }
}

fn picture(call: &Call, file: &Arg) -> LuaResult<Image> {
    #[cfg(feature = "import")]
    if call.context.host.pack.is_none() {
        let path = super::character::resolve(call, file)?;
        let read = || {
            let mut pictures = crate::import::pictures::Images::default();
            let index = pictures.add(&call.context.assets.borrow_mut().read(&path)?)?;
            // Unlike a texture, it can't be left out, so any damage is an error.
            crate::import::pictures::pixels(&pictures.images[index])?;
            Ok(pictures.images.swap_remove(index))
        };
        let picture: moonrig_core::error::Result<Image> = crate::lua::sandbox::unmetered(call.lua, read);
        return file.check(picture.map_err(|error| error.context(path.display())));
    }
    // A pack holds no pictures, since the runtime draws nothing.
    super::character::resolve(call, file).map(|_| Image::of_pixels(1, 1, vec![u8::MAX; 4]))
}

fn position(arg: &Arg) -> LuaResult<Vec3> {
    match arg.vector()? {
        position if position.length() <= FARTHEST => Ok(position.as_vec3()),
        _ => arg.must_be(format_args!("within {FARTHEST} m of the origin")),
    }
}

fn length(arg: &Arg) -> LuaResult<f32> {
    arg.within(SMALLEST..=FARTHEST).map(|length| length as f32)
}

/// Reads one length, or one along each axis.
fn size(arg: &Arg) -> LuaResult<Vec3> {
    match arg.as_vector() {
        None if arg.value.is_table() => arg.must_be("a number, or a vector as in mr.vec3(1, 2, 1)"),
        None => length(arg).map(Vec3::splat),
        Some(size) if size.min_element() >= SMALLEST && size.max_element() <= FARTHEST => Ok(size.as_vec3()),
        Some(_) => arg.must_be(format_args!("from {SMALLEST} to {FARTHEST} along each axis")),
    }
}

/// The joints so far, each with its position in model space.
#[derive(Default)]
struct RestPositions(IndexMap<String, Vec3>);

impl RestPositions {
    /// `later` holds the joints from this one on.
    fn add(&mut self, joint: &Arg, later: &[Arg]) -> LuaResult<Joint> {
        let options = joint.options(JOINT.table)?;
        let find_parent = |parent: &Arg| {
            let is_it = |joint: &Arg| {
                joint
                    .value
                    .as_table()
                    .is_some_and(|table| table.get::<Value>(JOINT.name.name).is_ok_and(|name| name == parent.value))
            };
            self.find(parent).or_else(|unknown| {
                if later.iter().any(is_it) {
                    parent.refuse(format_args!("joint '{}' must be listed before its children", parent.text()?))
                } else {
                    Err(unknown)
                }
            })
        };
        let name = options.value(JOINT.name)?;
        let parent = options.read(JOINT.parent, find_parent)?;
        let origin = parent.map_or(Vec3::ZERO, |parent| self.0[parent]);
        let position = options.read(JOINT.position, position)?.unwrap_or(origin);
        if self.0.insert(name.clone(), position).is_some() {
            return joint.refuse(format_args!("there is a joint named '{name}' already"));
        }
        Ok(Joint { name, parent, rest: Transform { translation: position - origin, ..Transform::IDENTITY } })
    }

    fn find(&self, arg: &Arg) -> LuaResult<usize> {
        let name = arg.text()?;
        self.0.get_index_of(&name).ok_or_else(|| arg.blame(Error::unknown("joint", &name, self.0.keys())))
    }

    /// Reads a vector, or a joint's name, as a point in model space.
    fn point(&self, arg: &Arg) -> LuaResult<Vec3> {
        if arg.value.is_string() { Ok(self.0[self.find(arg)?]) } else { position(arg) }
    }

    fn shape(&self, call: &Call, arg: &Arg) -> LuaResult<Shape> {
        let common = ANY_SHAPE.table.keys();
        let solid = arg.options_among(&[&common, BOX_KEYS, TUBE_KEYS, PICTURE_KEYS])?.value(ANY_SHAPE.shape)?;
        let keys = match solid {
            ShapeKind::Box => BOX_KEYS,
            ShapeKind::Sphere => SPHERE_KEYS,
            ShapeKind::Picture => PICTURE_KEYS,
            _ => TUBE_KEYS,
        };
        let options = arg.options_among(&[&common, keys])?;
        let joints = self.bound_joints(&options)?;
        let picture = (solid == ShapeKind::Picture).then(|| picture(call, &options.need(SHAPE.file)?)).transpose()?;
        let (form, transform, thickness) = match solid {
            _ if let Some(Image { width, height, .. }) = picture => {
                let across = options.need_value(SHAPE.width)?;
                let card = Solid::Card(Vec2::new(1.0, height as f32 / width as f32) * across);
                (card, self.transform(&options, self.0[joints[0]])?, across / 2.0)
            }
            ShapeKind::Box | ShapeKind::Sphere => self.box_or_sphere(solid, &options, self.0[joints[0]])?,
            _ => self.tube(solid, &options)?,
        };
        let default_color = if picture.is_some() { Vec4::ONE } else { Material::default().color };
        Ok(Shape {
            name: options.value(ANY_SHAPE.name)?.unwrap_or_default(),
            color: options.value(ANY_SHAPE.color)?.map_or(default_color, srgb),
            picture,
            envelope: options.value(ANY_SHAPE.envelope)?.unwrap_or(thickness),
            form,
            transform,
            joints,
        })
    }

    /// The joints that move a shape: those given, or the one that it starts from, or the model's first.
    fn bound_joints(&self, options: &Options) -> LuaResult<Vec<usize>> {
        options.at_most_one(&[ANY_SHAPE.joint.name, ANY_SHAPE.joints.name])?;
        if let Some(joints) = options.value(ANY_SHAPE.joints)? {
            return items(&joints, MAX_JOINTS)?.iter().map(|joint| self.find(joint)).collect();
        }
        if let Some(envelope) = options.given(ANY_SHAPE.envelope)? {
            return envelope.refuse("'envelope' is for a shape that bends; list its 'joints'");
        }
        let named =
            options.value(ANY_SHAPE.joint)?.or(options.value(SHAPE.from)?.filter(|from| from.value.is_string()));
        Ok(vec![named.map_or(Ok(0), |name| self.find(&name))?])
    }

    /// The transform to model space of a box, a sphere or a picture.
    fn transform(&self, options: &Options, joint: Vec3) -> LuaResult<Affine3A> {
        let middle = options.read(SHAPE.position, |point| self.point(point))?.unwrap_or(joint);
        let [x, y, z] = options.read(SHAPE.rotation, position)?.unwrap_or_default().to_array().map(f32::to_radians);
        Ok(Affine3A::from_rotation_translation(Quat::from_euler(EulerRot::ZYX, z, y, x), middle))
    }

    /// Returns the form, its transform to model space, and half its thickness.
    fn box_or_sphere(&self, solid: ShapeKind, options: &Options, joint: Vec3) -> LuaResult<(Solid, Affine3A, f32)> {
        let transform = self.transform(options, joint)?;
        if solid == ShapeKind::Box {
            return size(&options.need(SHAPE.size)?)
                .map(|size| (Solid::Box(size), transform, size.min_element() / 2.0));
        }
        let radii = size(&options.need(SHAPE.radius)?)?;
        let ball = Solid::Tube { length: 0.0, radii: [1.0; 2], rounded: true };
        Ok((ball, transform * Affine3A::from_scale(radii), radii.min_element()))
    }

    /// Returns a capsule's, a cylinder's or a cone's form, its transform to model space, and half its thickness.
    fn tube(&self, solid: ShapeKind, options: &Options) -> LuaResult<(Solid, Affine3A, f32)> {
        let (from, to) = (self.point(&options.need(SHAPE.from)?)?, self.point(&options.need(SHAPE.to)?)?);
        let radius = options.need(SHAPE.radius)?;
        let radii = match (solid, radius.value.is_table()) {
            (ShapeKind::Cone, _) => [length(&radius)?, 0.0],
            (_, false) => [length(&radius)?; 2],
            (_, true) => match &radius.list()?[..] {
                [first, last] => [length(first)?, length(last)?],
                _ => return radius.must_be("a number, or one for each end"),
            },
        };
        let form = Solid::Tube { length: from.distance(to), radii, rounded: solid == ShapeKind::Capsule };
        let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
        Ok((form, Affine3A::from_rotation_translation(rotation, from), radii[0].max(radii[1])))
    }
}

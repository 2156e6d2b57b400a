//! `mr.model`.

use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::{Call, color};
use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3, Vec4};
use indexmap::IndexMap;
use mlua::{UserData, Value};
use moonrig_core::error::Error;
use moonrig_core::math::Transform;
use moonrig_core::rig::{Blueprint, Form, Image, Joint, Material, Model, Shape};
use std::sync::Arc;

const MAX_JOINTS: usize = 1024;
const MAX_SHAPES: usize = 1024;
/// Over all the shapes that bend.
const MAX_ENVELOPES: usize = 1024;
/// Metres.
const SMALLEST: f64 = 1e-5;
const FARTHEST: f64 = 1e5;

#[derive(Clone, Copy, PartialEq)]
enum Solid {
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Cone,
    Picture,
}

#[rustfmt::skip]
const SOLIDS: &[(&str, Solid)] = &[
    ("box", Solid::Box), ("sphere", Solid::Sphere), ("capsule", Solid::Capsule), ("cylinder", Solid::Cylinder), ("cone", Solid::Cone),
    ("picture", Solid::Picture),
];
const SHAPE_KEYS: &[&str] = &["shape", "name", "color", "joint", "joints", "envelope"];
const BOX_KEYS: &[&str] = &["size", "position", "rotation"];
const SPHERE_KEYS: &[&str] = &["radius", "position", "rotation"];
const PICTURE_KEYS: &[&str] = &["file", "width", "position", "rotation"];
const TUBE_KEYS: &[&str] = &["radius", "from", "to"];

struct Built(Arc<Model>);

impl UserData for Built {}

/// The model, if that is what `arg` is.
pub(super) fn built(arg: &Arg) -> Option<Arc<Model>> {
    Some(arg.value.as_userdata()?.borrow::<Built>().ok()?.0.clone())
}

pub fn model(call: &Call) -> LuaResult<Value> {
    let options = call.table(0, "the model").options(&[&["joints", "shapes"]])?;
    let mut places = Places::default();
    let joints = items(&options.need("joints")?, MAX_JOINTS)?;
    let joints = joints
        .iter()
        .enumerate()
        .map(|(index, joint)| places.add(joint, &joints[index..]))
        .collect::<LuaResult<_>>()?;
    let shapes = options.read("shapes", |shapes| items(shapes, MAX_SHAPES))?.unwrap_or_default();
    let shapes: Vec<Shape> = shapes.iter().map(|shape| places.shape(call, shape)).collect::<LuaResult<_>>()?;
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
    let (path, mut pictures) = (super::model::resolve(call, file)?, crate::import::pictures::Pictures::default());
    let added =
        crate::lua::sandbox::unmetered(call.lua, || pictures.add(&call.context.assets.borrow_mut().read(&path)?));
    let index = file.check(added.map_err(|error| error.context(path.display())))?;
    Ok(pictures.images.swap_remove(index))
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

/// One length, or one along each axis.
fn size(arg: &Arg) -> LuaResult<Vec3> {
    match arg.as_vector() {
        None if arg.value.is_table() => arg.must_be("a number, or a vector as in mr.vec3(1, 2, 1)"),
        None => length(arg).map(Vec3::splat),
        Some(size) if size.min_element() >= SMALLEST && size.max_element() <= FARTHEST => Ok(size.as_vec3()),
        Some(_) => arg.must_be(format_args!("from {SMALLEST} to {FARTHEST} along each axis")),
    }
}

/// The joints so far, each with its place in the model.
#[derive(Default)]
struct Places(IndexMap<String, Vec3>);

impl Places {
    /// `later` holds the joints from this one on.
    fn add(&mut self, joint: &Arg, later: &[Arg]) -> LuaResult<Joint> {
        let options = joint.options(&[&["name", "parent", "position"]])?;
        let find_parent = |parent: &Arg| {
            let is_it = |joint: &Arg| {
                joint
                    .value
                    .as_table()
                    .is_some_and(|own| own.get::<Value>("name").is_ok_and(|name| name == parent.value))
            };
            self.find(parent).or_else(|unknown| match later.iter().any(is_it) {
                true => parent.refuse(format_args!("joint '{}' must be listed before its children", parent.text()?)),
                false => Err(unknown),
            })
        };
        let (name, parent) = (options.need("name")?.new_name()?, options.read("parent", find_parent)?);
        let origin = parent.map_or(Vec3::ZERO, |parent| self.0[parent]);
        let place = options.read("position", position)?.unwrap_or(origin);
        if self.0.insert(name.clone(), place).is_some() {
            return joint.refuse(format_args!("there is a joint named '{name}' already"));
        }
        Ok(Joint { name, parent, rest: Transform { translation: place - origin, ..Transform::IDENTITY } })
    }

    fn find(&self, arg: &Arg) -> LuaResult<usize> {
        let name = arg.text()?;
        self.0.get_index_of(&name).ok_or_else(|| arg.blame(Error::unknown("joint", &name, self.0.keys())))
    }

    /// A vector, or a joint's name.
    fn point(&self, arg: &Arg) -> LuaResult<Vec3> {
        if arg.value.is_string() { Ok(self.0[self.find(arg)?]) } else { position(arg) }
    }

    fn shape(&self, call: &Call, arg: &Arg) -> LuaResult<Shape> {
        let solid =
            arg.options(&[SHAPE_KEYS, BOX_KEYS, TUBE_KEYS, PICTURE_KEYS])?.need("shape")?.choice("shape", SOLIDS)?;
        let keys = match solid {
            Solid::Box => BOX_KEYS,
            Solid::Sphere => SPHERE_KEYS,
            Solid::Picture => PICTURE_KEYS,
            _ => TUBE_KEYS,
        };
        let options = arg.options(&[SHAPE_KEYS, keys])?;
        let joints = self.carriers(&options)?;
        let picture = (solid == Solid::Picture).then(|| picture(call, &options.need("file")?)).transpose()?;
        let (form, place, thickness) = match solid {
            _ if let Some(Image { width, height, .. }) = picture => {
                let across = length(&options.need("width")?)?;
                let card = Form::Card(Vec2::new(1.0, height as f32 / width as f32) * across);
                (card, self.placing(&options, self.0[joints[0]])?, across / 2.0)
            }
            Solid::Box | Solid::Sphere => self.lump(solid, &options, self.0[joints[0]])?,
            _ => self.tube(solid, &options)?,
        };
        Ok(Shape {
            name: options.read("name", Arg::new_name)?.unwrap_or_default(),
            color: options
                .get("color")?
                .map_or(Ok(if picture.is_some() { Vec4::ONE } else { Material::default().color }), color)?,
            picture,
            envelope: options.read("envelope", length)?.unwrap_or(thickness),
            form,
            place,
            joints,
        })
    }

    /// Those given, or the one that it starts from, or the model's first.
    fn carriers(&self, options: &Options) -> LuaResult<Vec<usize>> {
        options.at_most_one(&["joint", "joints"])?;
        if let Some(joints) = options.get("joints")? {
            return items(&joints, MAX_JOINTS)?.iter().map(|joint| self.find(joint)).collect();
        }
        options.read("envelope", |arg| arg.refuse::<()>("'envelope' is for a shape that bends; list its 'joints'"))?;
        let named = options.get("joint")?.or(options.get("from")?.filter(|from| from.value.is_string()));
        Ok(vec![named.map_or(Ok(0), |name| self.find(&name))?])
    }

    /// Where a shape is that has a middle.
    fn placing(&self, options: &Options, joint: Vec3) -> LuaResult<Affine3A> {
        let middle = options.read("position", |point| self.point(point))?.unwrap_or(joint);
        let [x, y, z] = options.read("rotation", position)?.unwrap_or_default().to_array().map(f32::to_radians);
        Ok(Affine3A::from_rotation_translation(Quat::from_euler(EulerRot::ZYX, z, y, x), middle))
    }

    /// A box or a sphere: its form, its place and half its thickness.
    fn lump(&self, solid: Solid, options: &Options, joint: Vec3) -> LuaResult<(Form, Affine3A, f32)> {
        let place = self.placing(options, joint)?;
        if solid == Solid::Box {
            return size(&options.need("size")?).map(|size| (Form::Box(size), place, size.min_element() / 2.0));
        }
        let (radii, ball) =
            (size(&options.need("radius")?)?, Form::Tube { length: 0.0, radii: [1.0; 2], rounded: true });
        Ok((ball, place * Affine3A::from_scale(radii), radii.min_element()))
    }

    /// The same for what runs between two points.
    fn tube(&self, solid: Solid, options: &Options) -> LuaResult<(Form, Affine3A, f32)> {
        let (from, to, radius) =
            (self.point(&options.need("from")?)?, self.point(&options.need("to")?)?, options.need("radius")?);
        let radii = match (solid, radius.value.is_table()) {
            (Solid::Cone, _) => [length(&radius)?, 0.0],
            (_, false) => [length(&radius)?; 2],
            (_, true) => match &radius.list()?[..] {
                [first, last] => [length(first)?, length(last)?],
                _ => return radius.must_be("a number, or one for each end"),
            },
        };
        let form = Form::Tube { length: from.distance(to), radii, rounded: solid == Solid::Capsule };
        let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
        Ok((form, Affine3A::from_rotation_translation(turn, from), radii[0].max(radii[1])))
    }
}

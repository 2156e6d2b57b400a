//! `hero:lipsync`, by amplitude or by visemes.

use super::Builder;
use super::face::face_shape;
use super::modifier::{MODIFIER, add};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg};
use crate::lua::bind::Call;
use crate::lua::options::{Options, options};
use mlua::Value;
use moonrig_core::error::Error;
use moonrig_core::modifier::face::{FaceMorphs, FaceShape, VisemeLipSync, VisemeSet, morphs_in};
use moonrig_core::modifier::{AmplitudeLipSync, ModifierInstance};
use moonrig_core::rig::{Drive, Model};
use moonrig_core::setup::{self, JAW_ANGLE, JAW_DROP};
use moonrig_core::speech::{MouthSettings, VISEMES, Viseme};

const MAX_PHONEMES: usize = 1000;

options! {
    /// The options of `hero:lipsync`.
    LIPSYNC as "LipsyncOptions" {
        /// Whether the mouth opens with the voice's loudness, or takes the shape of each viseme.
        mode: Choice<bool>(&[("amplitude", false), ("visemes", true)]) = false;
        /// How far a fully open mouth moves. With viseme shapes it is a factor, up to 10, on all but the lip closures.
        amount: Float(ANY) in "a weight, degrees or m",
            or format!("`1`; for a joint, {JAW_ANGLE}° or {:.0}% of the model's height", JAW_DROP * 100.0);
        /// How far the mouth runs ahead of the sound.
        look_ahead: Float(0.0..=10.0) in "s",
            or format!("`{}` for amplitude, and `0` for visemes", MouthSettings::default().look_ahead);
        ..JAW;
        ..AMPLITUDE;
        ..VISEME;
        ..MODIFIER;
    }

    /// The options of `hero:lipsync` that say what opens the mouth, on a face that uses no viseme shapes.
    JAW as "JawOptions" {
        /// The morph target that opens the mouth.
        morph: Name, or "found by name";
        /// The joint that opens the mouth, in place of a morph target.
        joint: Name, or "the jaw, if no morph target is found";
        /// Whether the joint rotates or slides.
        channel: Choice<bool>(&[("rotation", false), ("translation", true)]) = false;
        /// The axis that the joint rotates about or slides along.
        axis: Axis, or "`\"x\"` to rotate, and `\"-y\"` to slide";
    }

    /// The options of `hero:lipsync` with `mode = "amplitude"`.
    AMPLITUDE as "AmplitudeOptions" {
        /// A fixed factor on the samples. At 1, a vowel at -20 dBFS opens the mouth fully.
        gain: Float(0.0..=1e6), or "automatic";
        /// The time that the mouth takes to cover 63% of an opening.
        attack: Float(0.0..=10.0) in "s" = MouthSettings::default().attack;
        /// The time that the mouth takes to cover 63% of a closing.
        release: Float(0.0..=10.0) in "s" = MouthSettings::default().release;
    }

    /// The options of `hero:lipsync` with `mode = "visemes"`.
    VISEME as "VisemeOptions" {
        /// Which set of the model's morph targets shows the visemes.
        face: Raw("\"oculus\"|\"arkit\"|\"vowels\"|\"autodesk\"|\"jaw\""), or "the first of these that the model has";
        /// Your own face shapes by viseme. A viseme that is left out uses the most similar one.
        shapes: Raw("table<string, mr.Posture>"), or "none";
        /// Face shapes by phoneme, which override those of their visemes. With `pictures`, they are meshes' names.
        phonemes: Raw("table<string, mr.Posture>"), or "none";
        /// Meshes' names by viseme, for a 2D mouth that shows one at a time. It needs one for `sil`.
        pictures: Raw("table<string, string>"), or "none";
        /// The fraction of the mouth's other morph targets, such as a smile, that remains during speech.
        emotion: Float(0.0..=1.0) = 0.7;
        /// The morph targets that are reduced during speech.
        yields: Raw("string[]"), or "found by name";
    }
}

pub fn lipsync(call: &Call) -> LuaResult<Value> {
    add(call, |arg| arg.options(LIPSYNC.table), by_mode)?;
    Ok(Value::Nil)
}

fn by_mode(instance: ModifierInstance, builder: &Builder, options: &Options) -> LuaResult<ModifierInstance> {
    let uses_visemes = options.value(LIPSYNC.mode)?;
    let (other_options, other_mode) =
        if uses_visemes { (AMPLITUDE.table, "amplitude") } else { (VISEME.table, "visemes") };
    if let Some(stray) = options.first_given(other_options)? {
        return stray.refuse(format_args!("{} is for mode = \"{other_mode}\"", stray.name));
    }
    Ok(if uses_visemes {
        instance.with(lips(builder, options)?)
    } else {
        instance.with(by_amplitude(builder, options)?)
    })
}

fn by_amplitude(builder: &Builder, options: &Options) -> LuaResult<AmplitudeLipSync> {
    let settings = MouthSettings {
        attack: options.value(AMPLITUDE.attack)?,
        release: options.value(AMPLITUDE.release)?,
        look_ahead: options.value(LIPSYNC.look_ahead)?.unwrap_or(MouthSettings::default().look_ahead),
        gain: options.value(AMPLITUDE.gain)?,
    };
    Ok(AmplitudeLipSync { opener: open_mouth(builder, options)?, settings })
}

/// The shape of a fully open mouth. It moves what was named, or else a morph target found by name, or else the jaw.
fn open_mouth(builder: &Builder, options: &Options) -> LuaResult<FaceShape> {
    for other in [JAW.joint.name, JAW.channel.name, JAW.axis.name] {
        options.at_most_one(&[JAW.morph.name, other])?;
    }
    let space = builder.character_space();
    let axis = options.value(JAW.axis)?;
    let slides = options.value(JAW.channel)?;
    let wants_joint = axis.is_some() || options.has(JAW.channel)?;
    let drives = if let Some(morph) = options.value(JAW.morph)? {
        builder.morph_drives(&morph)?
    } else if let Some(joint) = options.value(JAW.joint)? {
        vec![setup::jaw_drive(&space, builder.joint(&joint)?, slides, axis)]
    } else if !wants_joint && let Some(morphs) = FaceMorphs::of(space.model).opener() {
        morphs.into_iter().map(Drive::Morph).collect()
    } else if let Ok(jaw) = space.model.joint("jaw") {
        vec![setup::jaw_drive(&space, jaw, slides, axis)]
    } else {
        return options
            .whole
            .refuse("found no jaw and no morph that opens the mouth; name one with 'morph' or 'joint'");
    };
    let amount = options.value(LIPSYNC.amount)?.unwrap_or(setup::full_opening(&space, drives[0]));
    Ok(drives.into_iter().map(|drive| (drive, amount)).collect())
}

fn lips(builder: &Builder, options: &Options) -> LuaResult<VisemeLipSync> {
    let morphs = FaceMorphs::of(builder.model());
    let mut lips = VisemeLipSync {
        amount: 1.0,
        look_ahead: options.value(LIPSYNC.look_ahead)?.unwrap_or(0.0).into(),
        keep: options.value(VISEME.emotion)?,
        ..VisemeLipSync::default()
    };
    for other in [VISEME.shapes.name, VISEME.face.name, JAW.morph.name, JAW.joint.name] {
        options.at_most_one(&[VISEME.pictures.name, other])?;
    }
    let phonemes = options.read(VISEME.phonemes, Arg::entries)?.unwrap_or_default();
    if phonemes.len() > MAX_PHONEMES {
        return options.whole.refuse(format_args!("a face can have at most {MAX_PHONEMES} phonemes"));
    }
    lips.phonemes = phonemes.iter().map(|(name, _)| name.as_str().into()).collect();
    if let Some(table) = options.value(VISEME.pictures)? {
        lips.pictures = pictures(builder.model(), &table, &phonemes)?;
        lips.shapes = vec![FaceShape::new(); lips.pictures.len()];
    } else {
        if let Some(shapes) = viseme_shapes(builder, options, &morphs)? {
            if let Some(amount) = options.given(LIPSYNC.amount)? {
                lips.amount = amount.within(0.0..=10.0)? as f32;
            }
            lips.shapes = shapes;
        } else {
            lips.opener = open_mouth(builder, options)?;
            lips.shapes = vec![FaceShape::new(); VISEMES];
        }
        for (_, shape) in &phonemes {
            lips.shapes.push(face_shape(builder, shape)?);
        }
    }
    let listed = options.read(VISEME.yields, |list| {
        let shapes = list.list()?.iter().map(|name| face_shape(builder, name)).collect::<LuaResult<Vec<_>>>()?;
        Ok(morphs_in(&shapes.concat()).collect())
    })?;
    lips.ducked = setup::yielding_morphs(builder.model(), &morphs, &lips, listed);
    Ok(lips)
}

/// One shape for each viseme, or `None` for a face that has only a jaw.
fn viseme_shapes(builder: &Builder, options: &Options, morphs: &FaceMorphs) -> LuaResult<Option<Vec<FaceShape>>> {
    for of_jaw in JAW.table.rows {
        options.at_most_one(&[VISEME.shapes.name, of_jaw.name])?;
    }
    let given = options.read(VISEME.shapes, |table| by_viseme(table, |shape| face_shape(builder, shape)))?;
    let found = match options.value(VISEME.face)? {
        Some(face) => {
            let lacking = || face.refuse(format_args!("the model lacks the morphs of the face \"{}\"", face.text()?));
            let faces: Vec<_> =
                VisemeSet::ALL.iter().map(|(name, set)| (*name, Some(*set))).chain([("jaw", None)]).collect();
            face.choice("face", &faces)?.map(|set| morphs.visemes(set).map_or_else(lacking, Ok)).transpose()?
        }
        None if given.is_some() || options.first_given(JAW.table)?.is_some() => None,
        None => morphs.best_visemes().map(|(_, shapes)| shapes),
    };
    if given.is_none() && found.is_none() {
        return Ok(None);
    }
    Ok(Some(setup::fill_visemes(given.unwrap_or_default(), found.into_iter().flatten())))
}

/// The mesh parts that are shown for each viseme, and then for each phoneme.
fn pictures(model: &Model, table: &Arg, phonemes: &[(String, Arg)]) -> LuaResult<Vec<Vec<usize>>> {
    let parts = |name: &Arg| name.check(model.parts_named(&name.text()?));
    let Some(mut pictures) = setup::fill_pictures(&by_viseme(table, parts)?) else {
        return table.refuse("'pictures' needs one for the mouth at rest, as in sil = \"mouth_shut\"");
    };
    for (_, name) in phonemes {
        pictures.push(parts(name)?);
    }
    Ok(pictures)
}

fn by_viseme<T>(table: &Arg, read: impl Fn(&Arg) -> LuaResult<T>) -> LuaResult<[Option<T>; VISEMES]> {
    let mut items = std::array::from_fn(|_| None);
    for (name, arg) in table.entries()? {
        let unknown = || arg.blame(Error::unknown("viseme", &name, Viseme::all().map(Viseme::name)));
        items[Viseme::named(&name).ok_or_else(unknown)? as usize] = Some(read(&arg)?);
    }
    Ok(items)
}

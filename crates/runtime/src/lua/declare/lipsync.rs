//! `hero:lipsync`, by loudness or by visemes.

use super::Builder;
use super::modifier::add;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::Call;
use glam::Vec3;
use mlua::Value;
use moonrig_core::error::Error;
use moonrig_core::modifier::LipSync;
use moonrig_core::modifier::face::{FaceShape, Lips, Morphs, Set, Yielding, morphs_in};
use moonrig_core::rig::{Drive, FaceFeature, Override};
use moonrig_core::speech::{MouthSettings, VISEMES, Viseme};

const OPENER_KEYS: &[&str] = &["morph", "joint", "channel", "axis"];
const AMPLITUDE_KEYS: &[&str] = &["gain", "attack", "release"];
const VISEME_KEYS: &[&str] = &["face", "shapes", "phonemes", "pictures", "emotion", "yields"];
/// Degrees.
const JAW_ANGLE: f32 = 15.0;
/// Of the model's height.
const JAW_DROP: f32 = 0.05;
const MAX_PHONEMES: usize = 1000;

pub fn lipsync(call: &Call) -> LuaResult<Value> {
    let keys = [&["mode", "amount", "look_ahead"], OPENER_KEYS, AMPLITUDE_KEYS, VISEME_KEYS];
    add(call, &keys, |modifier, builder, options| {
        let by_visemes =
            options.read("mode", |mode| mode.choice("mode", &[("amplitude", false), ("visemes", true)]))?;
        let (others, mode) =
            if by_visemes == Some(true) { (AMPLITUDE_KEYS, "amplitude") } else { (VISEME_KEYS, "visemes") };
        for key in others {
            options.read(key, |arg| arg.refuse::<()>(format_args!("'{key}' is for mode = \"{mode}\"")))?;
        }
        Ok(match by_visemes {
            Some(true) => modifier.with(builder.lips(options)?),
            _ => modifier.with(builder.by_loudness(options)?),
        })
    })?;
    Ok(Value::Nil)
}

fn seconds(options: &Options, key: &str, usual: f32) -> LuaResult<f32> {
    Ok(options.read(key, |arg| arg.within(0.0..=10.0))?.map_or(usual, |own| own as f32))
}

impl Builder<'_> {
    fn by_loudness(&self, options: &Options) -> LuaResult<LipSync> {
        let usual = MouthSettings::default();
        let settings = MouthSettings {
            attack: seconds(options, "attack", usual.attack)?,
            release: seconds(options, "release", usual.release)?,
            look_ahead: seconds(options, "look_ahead", usual.look_ahead)?,
            gain: options.read("gain", |gain| gain.within(0.0..=1e6))?.map(|gain| gain as f32),
        };
        Ok(LipSync { opener: self.opener(options)?, settings })
    }

    /// What was named, or else a morph with a usual name, or else the jaw.
    fn opener(&self, options: &Options) -> LuaResult<FaceShape> {
        for other in ["joint", "channel", "axis"] {
            options.at_most_one(&["morph", other])?;
        }
        let (model, axis) = (&self.library.model, options.read("axis", Arg::axis)?);
        let slides =
            options.read("channel", |own| own.choice("channel", &[("rotation", false), ("translation", true)]))?;
        let usual = Morphs::of(model).opener().filter(|_| axis.is_none() && slides.is_none());
        let of_joint = |joint| match slides {
            Some(true) => self.stance().translate(joint, axis.unwrap_or(Vec3::NEG_Y)),
            _ => self.stance().rotate(joint, axis.unwrap_or(Vec3::X)),
        };
        let drives = match (options.get("morph")?, options.get("joint")?, usual) {
            (Some(morph), ..) => self.morph_drives(&morph)?,
            (_, Some(joint), _) => vec![of_joint(self.joint(&joint)?)],
            (_, _, Some(morphs)) => morphs.into_iter().map(Drive::Morph).collect(),
            _ => vec![of_joint(model.joint("jaw").or_else(|_| {
                options.whole.refuse("found no jaw and no morph that opens the mouth; name one with 'morph' or 'joint'")
            })?)],
        };
        let full = match drives[0] {
            Drive::Morph(_) => 1.0,
            Drive::Translate { .. } => JAW_DROP * model.bounds.size().y * self.scale as f32,
            _ => JAW_ANGLE,
        };
        let amount = options.read("amount", Arg::amount)?.map_or(full, |own| own as f32);
        Ok(drives.into_iter().map(|drive| (drive, amount)).collect())
    }

    fn lips(&self, options: &Options) -> LuaResult<Lips> {
        let morphs = Morphs::of(&self.library.model);
        let mut lips = Lips {
            amount: 1.0,
            look_ahead: seconds(options, "look_ahead", 0.0)?.into(),
            keep: options.read("emotion", |share| share.within(0.0..=1.0))?.unwrap_or(0.7) as f32,
            ..Lips::default()
        };
        for other in ["shapes", "face", "morph", "joint"] {
            options.at_most_one(&["pictures", other])?;
        }
        let phonemes = options.read("phonemes", Arg::entries)?.unwrap_or_default();
        if phonemes.len() > MAX_PHONEMES {
            return options.whole.refuse(format_args!("a face can have at most {MAX_PHONEMES} phonemes"));
        }
        lips.phonemes = phonemes.iter().map(|(name, _)| name.as_str().into()).collect();
        if let Some(pictures) = options.get("pictures")? {
            lips.pictures = self.pictures(&pictures, &phonemes)?;
            lips.shapes = vec![FaceShape::new(); lips.pictures.len()];
        } else {
            match self.viseme_shapes(options, &morphs)? {
                Some(shapes) => {
                    lips.amount = options.read("amount", |amount| amount.within(0.0..=10.0))?.unwrap_or(1.0) as f32;
                    lips.shapes = shapes;
                }
                None => (lips.opener, lips.shapes) = (self.opener(options)?, vec![FaceShape::new(); VISEMES]),
            }
            lips.shapes.extend(phonemes.iter().map(|(_, shape)| self.posture(shape)).collect::<LuaResult<Vec<_>>>()?);
        }
        lips.yielding = self.yielding(options, &lips, &morphs)?;
        Ok(lips)
    }

    /// None for a face with only a jaw.
    fn viseme_shapes(&self, options: &Options, morphs: &Morphs) -> LuaResult<Option<Vec<FaceShape>>> {
        let names_opener = OPENER_KEYS.iter().any(|key| options.get(key).is_ok_and(|arg| arg.is_some()));
        OPENER_KEYS.iter().try_for_each(|key| options.at_most_one(&["shapes", key]))?;
        let table = options.read("shapes", |table| by_viseme(table, |shape| self.posture(shape)))?;
        let found = match options.get("face")? {
            Some(face) => {
                let lacking =
                    || face.refuse(format_args!("the model lacks the morphs of the face \"{}\"", face.text()?));
                let faces: Vec<_> =
                    Set::ALL.iter().map(|(name, set)| (*name, Some(*set))).chain([("jaw", None)]).collect();
                face.choice("face", &faces)?.map(|set| morphs.visemes(set).map_or_else(lacking, Ok)).transpose()?
            }
            None if table.is_some() || names_opener => None,
            None => morphs.best_visemes().map(|(_, shapes)| shapes),
        };
        if table.is_none() && found.is_none() {
            return Ok(None);
        }
        let mut shapes = table.unwrap_or_default();
        for (shape, own) in shapes.iter_mut().zip(found.into_iter().flatten()) {
            *shape = shape.take().or(Some(own).filter(|own| !own.is_empty()));
        }
        // One that is missing borrows a like one, made no more open than itself.
        let borrowed = |viseme: Viseme| {
            let (other, shape) = stand_in(&shapes, viseme).filter(|(other, _)| *other != Viseme::Sil)?;
            let share = if other.openness() > viseme.openness() { viseme.openness() / other.openness() } else { 1.0 };
            Some(shape.iter().map(|(drive, amount)| (*drive, amount * share)).collect())
        };
        Ok(Some(Viseme::all().into_iter().map(|viseme| borrowed(viseme).unwrap_or_default()).collect()))
    }

    fn pictures(&self, table: &Arg, phonemes: &[(String, Arg)]) -> LuaResult<Vec<Vec<usize>>> {
        let parts = |name: &Arg| name.check(self.library.model.parts_named(&name.text()?));
        let given = by_viseme(table, parts)?;
        let Some((_, at_rest)) = stand_in(&given, Viseme::Sil) else {
            return table.refuse("'pictures' needs one for the mouth at rest, as in sil = \"mouth_shut\"");
        };
        let of_visemes =
            Viseme::all().map(|viseme| Ok(stand_in(&given, viseme).map_or(at_rest, |(_, own)| own).clone()));
        of_visemes.into_iter().chain(phonemes.iter().map(|(_, name)| parts(name))).collect()
    }

    fn yielding(&self, options: &Options, lips: &Lips, morphs: &Morphs) -> LuaResult<Vec<Yielding>> {
        let model = &self.library.model;
        let spoken: Vec<usize> = lips.shapes.iter().flat_map(|shape| morphs_in(shape)).collect();
        let named = |list: &Arg| list.list()?.iter().map(|name| self.posture(name)).collect::<LuaResult<Vec<_>>>();
        let mut candidates: Vec<usize> = match options.read("yields", named)? {
            Some(postures) => morphs_in(&postures.concat()).collect(),
            None => morphs.of_the_mouth().chain(spoken.iter().copied()).collect(),
        };
        candidates.sort_unstable();
        candidates.dedup();
        candidates.retain(|morph| morphs_in(&lips.opener).all(|own| own != *morph));
        let mut open: Vec<usize> =
            morphs_in(&lips.shapes[Viseme::Aa as usize]).take(1).chain(morphs_in(&lips.opener)).collect();
        open.extend(morphs.opener().unwrap_or_default());
        let mut yielding = Vec::new();
        for mood in model.avatar.expressions.iter().filter(|expression| expression.feature.is_none()) {
            // Its maker has said what becomes of speech while it shows.
            let overrides_mouth = mood.overrides[FaceFeature::Mouth as usize] != Override::None;
            let is_candidate = mood.morphs.iter().any(|morph| candidates.contains(morph));
            if overrides_mouth || mood.mouth_off.is_some() {
                candidates.retain(|morph| !mood.morphs.contains(morph));
            }
            if is_candidate && !overrides_mouth && mood.mouth_off.is_some() {
                let parts_lips = mood.morphs.iter().any(|&morph| morphs.parts_lips(morph, &open));
                yielding.push(Yielding::Mood(mood.clone(), parts_lips));
            }
        }
        let of_morph =
            |morph: usize| Yielding::Morph(morph, spoken.contains(&morph) || morphs.parts_lips(morph, &open));
        yielding.extend(candidates.into_iter().map(of_morph));
        Ok(yielding)
    }
}

fn by_viseme<T>(table: &Arg, read: impl Fn(&Arg) -> LuaResult<T>) -> LuaResult<[Option<T>; VISEMES]> {
    let mut items = std::array::from_fn(|_| None);
    for (name, arg) in table.entries()? {
        let unknown = || arg.blame(Error::unknown("viseme", &name, Viseme::all().map(Viseme::name)));
        items[Viseme::named(&name).ok_or_else(unknown)? as usize] = Some(read(&arg)?);
    }
    Ok(items)
}

/// Its own, or else the likest that there is.
fn stand_in<T>(given: &[Option<T>; VISEMES], viseme: Viseme) -> Option<(Viseme, &T)> {
    [viseme].iter().chain(viseme.stand_ins()).find_map(|other| Some((*other, given[*other as usize].as_ref()?)))
}

//! A character's `clips`: its model's own, other files', whole folders', and those keyed in Lua.

use super::character::{corrections, open_file, open_model, resolve};
use super::modifier::{TARGET, target_drives};
use super::{Builder, CLIP, clip_options};
use crate::import::is_model_name;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::options::{Options, options};
use crate::lua::sandbox::unmetered;
use indexmap::{IndexMap, IndexSet};
use mlua::Value;
use moonrig_core::error::{Error, ErrorKind, Result, SourceLocation};
use moonrig_core::graph::{ClipLibrary, ClipOptions, ClipSource, DeferredClip};
use moonrig_core::math::Ease;
use moonrig_core::rig::{Corrections, Key, KeyTrack, Model, RawClip, RebindOptions, bake};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const NO_CLIPS: &str = "the file has no clips";
/// The most seconds that a clip keyed in Lua may last.
const MAX_KEYED_LENGTH: f64 = 600.0;
/// The most seconds that all the tracks of such a clip may last together.
const MAX_TRACK_SECONDS: f64 = 60_000.0;
/// Every ease, and then `"step"`, which is no interpolation at all.
const KEY_EASES: [(&str, Option<Ease>); Ease::NAMES.len() + 1] = {
    let mut eases = [("step", None); Ease::NAMES.len() + 1];
    let mut index = 0;
    while index < Ease::NAMES.len() {
        eases[index] = (Ease::NAMES[index].0, Some(Ease::NAMES[index].1));
        index += 1;
    }
    eases
};

options! {
    /// An item of a character's `clips` that has a key, which becomes the clip's name.
    ENTRY as "ClipEntry" {
        /// The path of the model file that the clip comes from.
        file: Name, or "the character's model";
        /// The clip's name in its file.
        name: Name, or "the entry's key, or the file's only clip";
        /// The tracks of a clip that is keyed in Lua.
        tracks: Raw("mr.Track[]"), or "none";
        /// The duration of a clip that is keyed in Lua.
        length: Raw("number") in "s", or "the time of the last key";
        ..FIT;
        ..CLIP;
    }

    /// An item of a character's `clips` that has no key. It adds every clip of a file or a folder.
    CLIP_FILE as "ClipFile" {
        /// The path of a model file, or of a folder of them.
        file: Name;
        ..FIT;
        ..CLIP;
    }

    /// How a clip from another file is fitted to the character's model.
    FIT as "ClipFit" {
        /// Corrections to what was detected about that file's rig.
        humanoid: Raw("mr.Corrections"), or "none";
        /// Whether the clip is retargeted by humanoid role, or bound to joints by name.
        retarget: Flag, or "chosen by comparing the rigs";
        /// Turns the clip about the up axis, for a capture that faces the wrong way.
        yaw: Number(-360.0..=360.0) in "degrees" = 0.0;
    }

    /// One track of a clip that is keyed in Lua.
    TRACK as "Track" {
        ..TARGET;
        /// The keys in order of time, each `{ seconds, offset from the rest pose }` with an optional `ease`.
        keys: Raw("table[]") in "s, and the target's unit";
        /// The shape of the curve that leads to each key that has no `ease` of its own.
        ease: Choice<Option<Ease>>(&KEY_EASES) = Some(Ease::Smooth);
    }
}

type Entry = (ClipSource, ClipOptions);
type Entries = IndexMap<Arc<str>, Entry>;

/// Unnamed items bring in all the clips of a file or folder. Named ones come after, and can build on those.
pub(super) fn read_clips(builder: &mut Builder, clips: &Arg) -> LuaResult<Arc<ClipLibrary>> {
    let (listed, named) = if clips.value.is_string() { (vec![clips.clone()], Vec::new()) } else { clips.split()? };
    load_named_files(builder, listed.iter().chain(named.iter().map(|(_, clip)| clip)));
    let mut entries = Entries::new();
    let mut refused = Vec::new();
    for item in &listed {
        entries.extend(all_clips_in(builder, item, &mut refused)?);
    }
    // As in a folder, one bad file must not keep the rest from loading.
    for (file, written, error) in refused {
        if entries.is_empty() {
            return Err(written.blame(error));
        }
        leave_file_out(builder, written.source_location(), &file, &error);
    }
    set_entries(builder, entries.clone());
    for (name, clip) in &named {
        entries.insert(name.as_str().into(), clip_entry(builder, name, clip)?);
    }
    set_entries(builder, entries);
    for (name, clip) in &named {
        builder.clip(name, &ClipOptions::default(), clip)?;
    }
    Ok(builder.library.clone())
}

fn set_entries(builder: &mut Builder, entries: Entries) {
    builder.library =
        Arc::new(ClipLibrary { model: builder.library.model.clone(), root: builder.library.root, entries });
}

/// A file that is there but can't be used is added to `unusable`, with where it was written and why.
fn all_clips_in(builder: &Builder, item: &Arg, unusable: &mut Vec<(PathBuf, Arg, Error)>) -> LuaResult<Entries> {
    let call = builder.call;
    let (written, options) = if item.value.is_string() {
        (item.clone(), Options::empty(item))
    } else {
        let options = item.options(CLIP_FILE.table)?;
        (options.value(CLIP_FILE.file)?, options)
    };
    let path = resolve(call, &written)?;
    let fit = fit(&options)?;
    let playback = clip_options(builder, &options)?;
    let to_entry = |(name, source): (String, ClipSource)| (Arc::<str>::from(name), (source, playback.clone()));
    let corrections = options.read(FIT.humanoid, corrections)?.unwrap_or_default();
    if !call.context.host.files.is_folder(&path) {
        let is_plain = !options.has(FIT.humanoid)? && call.context.host.files.exists(&path);
        let from = match open_file(call, &path, &corrections) {
            Err(error) if is_plain => Err(error),
            _ => Ok(open_model(call, Some(&written), options.value(FIT.humanoid)?, &options.whole)?),
        };
        let clips = from.and_then(|from| clips_of(builder, &path, &from, fit)).unwrap_or_else(|error| {
            unusable.push((path, written, error));
            Vec::new()
        });
        return Ok(clips.into_iter().map(to_entry).collect());
    }
    let files = written.check(call.context.assets.borrow_mut().models_in(&path))?;
    let mut entries = Entries::new();
    let mut refused = Vec::new();
    // A folder holds props and strays too, which must not keep the rest from loading.
    for (file, deferred) in open_together(builder, files, &corrections, fit) {
        let read_now = || open_file(call, &file, &corrections).and_then(|from| clips_of(builder, &file, &from, fit));
        match deferred.map_or_else(read_now, |clip| Ok(vec![(stem_of(&file), ClipSource::Deferred(clip))])) {
            Ok(clips) => {
                for (name, entry) in clips.into_iter().map(to_entry) {
                    if entries.insert(name.clone(), entry).is_some() {
                        let text = format!("two files give a clip '{name}'; {} is used", file.display());
                        call.context.warn(written.source_location(), text);
                    }
                }
            }
            Err(error) if error.kind() == ErrorKind::NoClips => {}
            Err(error) => refused.push((file, error)),
        }
    }
    if entries.is_empty() {
        let why = refused.first().map_or("it has no model files with clips", |(_, error)| error.message());
        return written.refuse(format_args!("no clip in {} can be played; {why}", path.display()));
    }
    for (file, error) in refused {
        leave_file_out(builder, written.source_location(), &file, &error);
    }
    Ok(entries)
}

/// Loads a folder's files on all cores. Each is given with its clip, if that is left unread until it is played.
fn open_together(
    builder: &Builder,
    files: Vec<PathBuf>,
    corrections: &Corrections,
    fit: RebindOptions,
) -> Vec<(PathBuf, Option<DeferredClip>)> {
    unmetered(builder.call.lua, || {
        let mut assets = builder.call.context.assets.borrow_mut();
        let deferred = if *corrections == Corrections::default() {
            assets.deferred_clips(&files, &builder.library.model, fit)
        } else {
            vec![None; files.len()]
        };
        let files: Vec<_> = files.into_iter().zip(deferred).collect();
        let needed = files.iter().filter(|(_, deferred)| deferred.is_none()).map(|(file, _)| file.clone());
        assets.load_models(&needed.collect::<Vec<_>>(), corrections);
        files
    })
}

/// Loads on all cores the files that the items of `clips` name with no corrections. Any fault is found again later.
fn load_named_files<'a>(builder: &Builder, items: impl Iterator<Item = &'a Arg>) {
    let file_of = |item: &Arg| {
        let file = match item.value.as_table() {
            Some(table) if table.raw_get::<Value>(FIT.humanoid.name).ok()?.is_nil() => {
                table.raw_get(ENTRY.file.name).ok()?
            }
            _ => item.value.clone(),
        };
        resolve(builder.call, &Arg { value: file, ..item.clone() }).ok().filter(|path| is_model_name(path))
    };
    let files: IndexSet<PathBuf> = items.filter_map(file_of).collect();
    if files.len() > 1 {
        let (assets, files) = (&builder.call.context.assets, Vec::from_iter(files));
        unmetered(builder.call.lua, || assets.borrow_mut().load_models(&files, &Corrections::default()));
    }
}

fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Binds all of a file's clips. Its only clip goes by the file's name, since downloads give every clip the same one.
fn clips_of(
    builder: &Builder,
    path: &Path,
    from: &Arc<Model>,
    fit: RebindOptions,
) -> Result<Vec<(String, ClipSource)>> {
    let clips = from.motions();
    let mut bound = Vec::new();
    let mut refused = Vec::new();
    for clip in &clips {
        let name = if clips.len() == 1 { stem_of(path) } else { clip.name.clone() };
        match bind(builder, clip, from, fit) {
            Ok(source) => bound.push((name, source)),
            Err(error) => refused.push(error.context(path.display())),
        }
    }
    if bound.is_empty() {
        let no_clips = || Error::new(NO_CLIPS).with_kind(ErrorKind::NoClips).context(path.display());
        return Err(refused.into_iter().next().unwrap_or_else(no_clips));
    }
    for error in refused {
        leave_out(builder, None, &error.to_string());
    }
    Ok(bound)
}

/// Warns of a file that can't be used, and notes the name of the clip that it would have given.
fn leave_file_out(builder: &Builder, location: Option<SourceLocation>, file: &Path, error: &Error) {
    leave_out(builder, location, error.message());
    builder.call.context.sources.borrow_mut().left_out_clips.insert(stem_of(file));
}

/// Warns of a file or a clip that can't be used, and keeps the first reason for the error about an unknown clip.
pub(super) fn leave_out(builder: &Builder, location: Option<SourceLocation>, why: &str) {
    let context = builder.call.context;
    context.warn(location, format_args!("left out: {why}"));
    context.sources.borrow_mut().first_left_out.get_or_insert_with(|| why.into());
}

/// Fits a clip of the model `from` to the character's model.
fn bind(builder: &Builder, clip: &RawClip, from: &Arc<Model>, fit: RebindOptions) -> Result<ClipSource> {
    let to = &builder.library.model;
    if Arc::ptr_eq(from, to) && fit == RebindOptions::default() {
        return Ok(ClipSource::Model(clip.name.clone()));
    }
    let bound = unmetered(builder.call.lua, || builder.call.context.assets.borrow_mut().bind(clip, from, to, fit));
    bound
        .map(|bound| ClipSource::Borrowed(bound, from.clone()))
        .map_err(|error| error.context(format_args!("clip '{}'", clip.name)))
}

fn clip_entry(builder: &Builder, key: &str, arg: &Arg) -> LuaResult<Entry> {
    if arg.value.is_string() {
        return Ok((clip_from_file(builder, key, arg, &Options::empty(arg))?, ClipOptions::default()));
    }
    let options = arg.options(ENTRY.table)?;
    for keyed in [ENTRY.tracks.name, ENTRY.length.name] {
        options.at_most_one(&[keyed, ENTRY.file.name])?;
        options.at_most_one(&[keyed, ENTRY.name.name])?;
    }
    let playback = clip_options(builder, &options)?;
    if let Some(file) = options.value(ENTRY.file)? {
        return Ok((clip_from_file(builder, key, &file, &options)?, playback));
    }
    if let Some(stray) = options.first_given(FIT.table)? {
        return stray.refuse(format_args!("{} is for a clip from another 'file'", stray.name));
    }
    if options.has(ENTRY.tracks)? || options.has(ENTRY.length)? {
        return Ok((ClipSource::Bound(Arc::new(keyed_clip(builder, key, &options)?)), playback));
    }
    let (source, base) = match options.value(ENTRY.name)? {
        Some(name) => name.check(builder.library.entry(&name.text()?))?,
        None => arg.check(builder.library.entry(key))?,
    };
    Ok((source, playback.or(&base)))
}

fn clip_from_file(builder: &Builder, key: &str, file: &Arg, options: &Options) -> LuaResult<ClipSource> {
    let path = file.text()?;
    if builder.library.entry(&path).is_ok() && !path.contains('.') {
        return file.refuse(format_args!(
            "a string here is a file; for the model's own clip, write {key} = {{ name = \"{path}\" }}"
        ));
    }
    let from = open_model(builder.call, Some(file), options.value(FIT.humanoid)?, &options.whole)?;
    let clip = match options.value(ENTRY.name)? {
        Some(name) if from.motions().len() == 1 && Path::new(&path).file_stem() == Some(name.text()?.as_ref()) => {
            from.motions()[0]
        }
        Some(name) => name.check(from.raw_clip(&name.text()?))?,
        None => file.check(implied_clip(&from, key).map_err(|error| error.context(&path)))?,
    };
    file.check(bind(builder, clip, &from, fit(options)?).map_err(|error| error.context(&path)))
}

fn fit(options: &Options) -> LuaResult<RebindOptions> {
    Ok(RebindOptions { yaw: options.value(FIT.yaw)?.to_radians() as f32, retarget: options.value(FIT.retarget)? })
}

/// The clip that a file given without `name` stands for: its only one, or the one named like the entry.
fn implied_clip<'a>(model: &'a Model, key: &str) -> Result<&'a RawClip> {
    match model.motions()[..] {
        [] => Err(Error::new(NO_CLIPS)),
        [only] => Ok(only),
        ref clips => model.raw_clip(key).map_err(|error| {
            error.context(format_args!("the file has {} clips, so say which with 'name'", clips.len()))
        }),
    }
}

fn keyed_clip(builder: &Builder, name: &str, options: &Options) -> LuaResult<RawClip> {
    let mut tracks = Vec::new();
    for track in options.need(ENTRY.tracks)?.list()? {
        let track = track.options(TRACK.table)?;
        let drives = target_drives(builder, &track)?;
        let keys = keys(&track.value(TRACK.keys)?, track.value(TRACK.ease)?)?;
        tracks.extend(drives.into_iter().map(|drive| KeyTrack { drive, keys: keys.clone() }));
    }
    let last = tracks.iter().filter_map(|track| track.keys.last()).map(|key| key.at).fold(0.0, f64::max);
    let length = options.read(ENTRY.length, |length| length.within(last..=MAX_KEYED_LENGTH))?.unwrap_or(last);
    if length * tracks.len() as f64 > MAX_TRACK_SECONDS {
        return options.whole.refuse(format_args!("a clip's tracks can last at most {MAX_TRACK_SECONDS} s in all"));
    }
    Ok(bake(name, &tracks, length, &builder.model().skeleton))
}

pub(super) fn keys(list: &Arg, track_ease: Option<Ease>) -> LuaResult<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    for item in list.list()? {
        let (numbers, named) = if item.value.is_table() { item.split()? } else { Default::default() };
        let [at, value] = &numbers[..] else { return item.must_be("a time and a value, as in { 0.5, 20 }") };
        let ease = match &named[..] {
            [] => track_ease,
            [(name, ease)] if name == TRACK.ease.name => TRACK.ease.parse(ease)?,
            _ => return item.refuse("beside its time and value, a key can have only 'ease'"),
        };
        let key = Key { at: at.within(0.0..=MAX_KEYED_LENGTH)?, value: value.amount()?, ease };
        if let Some(before) = keys.last().filter(|before| before.at >= key.at) {
            return item
                .refuse(format_args!("keys must be in order of time, but {} s follows {} s", key.at, before.at));
        }
        keys.push(key);
    }
    if keys.is_empty() { list.refuse("there must be at least one key") } else { Ok(keys) }
}

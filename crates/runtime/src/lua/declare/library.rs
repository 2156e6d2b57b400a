//! A character's `clips`: its model's own, other files', whole folders', and those written in Lua.

use super::model::{open_file, open_model, resolve};
use super::{Builder, CLIP_KEYS};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::sandbox::unmetered;
use indexmap::IndexMap;
use moonrig_core::error::Error;
use moonrig_core::error::ErrorKind;
use moonrig_core::graph::{ClipOptions, ClipSource, Library};
use moonrig_core::rig::{Corrections, Fit, Model, RawClip};
use std::path::Path;
use std::sync::Arc;

/// How a clip from another file is fitted to the model.
const FIT_KEYS: &[&str] = &["humanoid", "retarget", "yaw"];

type Entry = (ClipSource, ClipOptions);
type Entries = IndexMap<Arc<str>, Entry>;

impl Builder<'_> {
    /// Unnamed items bring in all the clips of a file or folder. Named ones come after, and can build on those.
    pub(super) fn read_clips(&mut self, clips: &Arg) -> LuaResult<()> {
        let (listed, named) =
            if clips.value.is_string() { (vec![clips.clone()], Vec::new()) } else { clips.split()? };
        let mut entries = Entries::new();
        for item in &listed {
            entries.extend(self.all_clips_in(item)?);
        }
        self.set_entries(entries.clone());
        for (name, clip) in &named {
            entries.insert(name.as_str().into(), self.clip_entry(name, clip)?);
        }
        self.set_entries(entries);
        named.iter().try_for_each(|(name, clip)| self.clip(name, &ClipOptions::default(), clip).map(drop))
    }

    fn set_entries(&mut self, entries: Entries) {
        self.library = Arc::new(Library { model: self.library.model.clone(), root: self.library.root, entries });
    }

    fn all_clips_in(&self, item: &Arg) -> LuaResult<Entries> {
        let (path, options) = path_and_options(item, &[&["file"], FIT_KEYS, CLIP_KEYS])?;
        let (path, at) = (resolve(self.call, &path)?, path);
        let (fit, shared) = (fit(&options)?, self.clip_options(&options)?);
        let named = |(name, source): (String, ClipSource)| (Arc::<str>::from(name), (source, shared.clone()));
        if !self.call.context.host.files.is_folder(&path) {
            let from = open_model(self.call, Some(&at), &options)?;
            return Ok(at.check(self.clips_of(&path, &from, fit))?.into_iter().map(named).collect());
        }
        let corrections = options.read("humanoid", super::model::corrections)?.unwrap_or(Corrections::default());
        let files = at.check(self.call.context.assets.borrow_mut().models_in(&path))?;
        let mut entries = Entries::new();
        let mut refused = Vec::new();
        // A folder holds props and strays too, which must not keep the rest from loading.
        for file in files {
            match open_file(self.call, &file, &corrections).and_then(|from| self.clips_of(&file, &from, fit)) {
                Ok(clips) => {
                    for (name, entry) in clips.into_iter().map(named) {
                        if entries.insert(name.clone(), entry).is_some() {
                            self.call.context.warn(
                                at.place(),
                                format_args!("two files give a clip '{name}'; {} is used", file.display()),
                            );
                        }
                    }
                }
                Err(error) if error.kind() == ErrorKind::NoClips => {}
                Err(error) => refused.push(error),
            }
        }
        if entries.is_empty() {
            let why = refused.first().map_or("it has no model files with clips", Error::message);
            return at.refuse(format_args!("no clip in {} can be played; {why}", path.display()));
        }
        for error in refused {
            self.leave_out(at.place(), error.message());
        }
        Ok(entries)
    }

    /// A file's only clip goes by the file's name, since downloads give every take the same one.
    fn clips_of(
        &self,
        path: &Path,
        from: &Arc<Model>,
        fit: Fit,
    ) -> moonrig_core::error::Result<Vec<(String, ClipSource)>> {
        let takes = from.motions();
        let name = |take: &RawClip| match path.file_stem().filter(|_| takes.len() == 1) {
            Some(stem) => stem.to_string_lossy().into_owned(),
            None => take.name.clone(),
        };
        let (bound, refused): (Vec<_>, Vec<_>) = takes
            .iter()
            .map(|take| Ok((name(take), self.bind(take, from, fit)?)))
            .partition(moonrig_core::error::Result::is_ok);
        let mut refused =
            refused.into_iter().filter_map(moonrig_core::error::Result::err).map(|error| error.context(path.display()));
        if bound.is_empty() {
            return Err(refused
                .next()
                .unwrap_or_else(|| Error::new(NO_CLIPS).with_kind(ErrorKind::NoClips).context(path.display())));
        }
        for error in refused {
            self.leave_out(None, &error.to_string());
        }
        bound.into_iter().collect()
    }

    /// Warns of a file or a clip that can't be used, and keeps the first reason for the error about an unknown clip.
    fn leave_out(&self, location: Option<moonrig_core::error::SourceLocation>, why: &str) {
        let context = self.call.context;
        context.warn(location, format_args!("left out: {why}"));
        context.sources.borrow_mut().first_left_out.get_or_insert_with(|| why.into());
    }

    fn bind(&self, take: &RawClip, from: &Arc<Model>, fit: Fit) -> moonrig_core::error::Result<ClipSource> {
        let own = &self.library.model;
        if Arc::ptr_eq(from, own) && fit == Fit::default() {
            return Ok(ClipSource::Own(take.name.clone()));
        }
        let bound = unmetered(self.call.lua, || self.call.context.assets.borrow_mut().bind(take, from, own, fit));
        bound.map(ClipSource::Bound).map_err(|error| error.context(format_args!("clip '{}'", take.name)))
    }

    fn clip_entry(&self, name: &str, arg: &Arg) -> LuaResult<Entry> {
        let keys = [&["file", "name", "tracks", "length"], FIT_KEYS, CLIP_KEYS];
        if arg.value.is_string() {
            let (file, options) = path_and_options(arg, &keys)?;
            return Ok((self.clip_from_file(name, &file, &options)?, ClipOptions::default()));
        }
        let options = arg.options(&keys)?;
        for pair in [["tracks", "file"], ["tracks", "name"], ["length", "file"], ["length", "name"]] {
            options.at_most_one(&pair)?;
        }
        let own = self.clip_options(&options)?;
        if let Some(file) = options.get("file")? {
            return Ok((self.clip_from_file(name, &file, &options)?, own));
        } else if let Some(stray) = FIT_KEYS.iter().find_map(|key| options.get(key).transpose()).transpose()? {
            return stray.refuse(format_args!("{} is for a clip from another 'file'", stray.name));
        } else if options.get("tracks")?.or(options.get("length")?).is_some() {
            return Ok((ClipSource::Bound(Arc::new(self.keyed_take(name, &options)?)), own));
        }
        let (name, at) =
            options.get("name")?.map_or(Ok((name.into(), arg.clone())), |at| at.text().map(|name| (name, at)))?;
        let (source, base) = at.check(self.library.entry(&name))?;
        Ok((source, own.over(&base)))
    }

    fn clip_from_file(&self, name: &str, file: &Arg, options: &Options) -> LuaResult<ClipSource> {
        let path = file.text()?;
        if self.library.entry(&path).is_ok() && !path.contains('.') {
            return file.refuse(format_args!(
                "a string here is a file; for the model's own clip, write {name} = {{ name = \"{path}\" }}"
            ));
        }
        let from = open_model(self.call, Some(file), options)?;
        let take = match options.get("name")? {
            Some(take) if from.motions().len() == 1 && Path::new(&path).file_stem() == Some(take.text()?.as_ref()) => {
                from.motions()[0]
            }
            Some(take) => take.check(from.take(&take.text()?))?,
            None => file.check(only_take(&from, name).map_err(|error| error.context(&path)))?,
        };
        file.check(self.bind(take, &from, fit(options)?).map_err(|error| error.context(&path)))
    }
}

const NO_CLIPS: &str = "the file has no clips";

/// A path alone, or a table with one under `file`.
fn path_and_options(item: &Arg, keys: &[&[&str]]) -> LuaResult<(Arg, Options)> {
    if item.value.is_string() {
        return Ok((item.clone(), Arg { value: mlua::Value::Nil, ..item.clone() }.options(&[])?));
    }
    let options = item.options(keys)?;
    Ok((options.need("file")?, options))
}

fn fit(options: &Options) -> LuaResult<Fit> {
    let yaw = options.read("yaw", |yaw| yaw.within(-360.0..=360.0))?.unwrap_or(0.0);
    Ok(Fit { retarget: options.read("retarget", Arg::boolean)?, yaw: yaw.to_radians() as f32 })
}

/// The clip that a file given without `name` stands for: its only one, or the one named like the entry.
fn only_take<'a>(model: &'a Model, entry: &str) -> moonrig_core::error::Result<&'a RawClip> {
    match model.motions()[..] {
        [] => Err(Error::new(NO_CLIPS)),
        [only] => Ok(only),
        ref takes => model.take(entry).map_err(|error| {
            error.context(format_args!("the file has {} clips, so say which with 'name'", takes.len()))
        }),
    }
}

//! The text files of one load: reads them once, and runs the main script and what it brings in with `require`.

use super::ScriptContext;
use super::locate::Source;
use super::sandbox::{caller, compile};
use crate::assets::kinds;
use crate::lua::LuaResult;
use mlua::{Function, Lua, Value};
use moonrig_core::error::{Error, ErrorKind, Result, bail};
use moonrig_core::math::stable_hash;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// The text files that one load of a script read. With them, that version can be run again after they have changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts(BTreeMap<PathBuf, Result<Arc<[u8]>>>);

impl Texts {
    /// The size of them all.
    pub fn bytes(&self) -> usize {
        self.0.values().flatten().map(|text| text.len()).sum()
    }

    /// The bytes of one file, if it was read.
    pub fn get(&self, path: &Path) -> Option<&Arc<[u8]>> {
        self.0.get(path)?.as_ref().ok()
    }

    /// The same, but with other bytes for one file.
    pub fn with(mut self, path: &Path, bytes: Arc<[u8]>) -> Self {
        self.0.insert(path.into(), Ok(bytes));
        self
    }

    /// Each file that could be read, with its bytes.
    pub fn files(self) -> impl Iterator<Item = (PathBuf, Arc<[u8]>)> {
        self.0.into_iter().filter_map(|(path, bytes)| Some((path, bytes.ok()?)))
    }

    /// A hash of the contents alone, so that it is the same wherever the project lies.
    pub fn fingerprint(&self) -> u64 {
        let version = stable_hash(env!("CARGO_PKG_VERSION").as_bytes());
        self.0.values().flatten().map(|text| stable_hash(text)).fold(version, u64::wrapping_add)
    }
}

/// The files that one load has read and run.
#[derive(Default)]
pub struct Sources {
    /// The Lua files that have been run. The main script is first.
    pub files: Vec<Rc<Source>>,
    pub texts: Texts,
    /// Why the first clip file that could not be used was left out.
    pub first_left_out: Option<String>,
    /// The names that the clips of those files would have had.
    pub left_out_clips: std::collections::BTreeSet<String>,
    /// What each module returned, by its real path. A module that is still loading has no value.
    modules: HashMap<PathBuf, Option<Value>>,
}

impl Sources {
    /// The Lua file of this name, as errors give it.
    pub fn named(&self, name: &str) -> Option<&Rc<Source>> {
        self.files.iter().rfind(|source| source.name == name)
    }

    /// The lines that a function was written on.
    pub fn text_of(&self, lua: &Lua, function: &Function) -> Option<String> {
        let (info, location) = (function.info(), super::sandbox::location_of_function(lua, function)?);
        Some(self.named(&location.file)?.lines(info.line_defined?, info.last_line_defined?))
    }
}

impl ScriptContext {
    /// A text file, which reads the same all through one load. The error does not name it.
    pub fn read_text(&self, path: &Path) -> Result<Arc<[u8]>> {
        let read = || self.read_file(path).map(Arc::from);
        self.sources.borrow_mut().texts.0.entry(path.into()).or_insert_with(read).clone()
    }

    /// Like [`Self::read_text`], for a file whose text the script could run or quote. It must be of `kind`.
    pub fn read_text_as(&self, kind: &kinds::FileKind, path: &Path) -> Result<Arc<[u8]>> {
        kind.check(&self.host.files, path)?;
        self.read_text(path)
    }

    /// Whether a text file that is usually missing can be read. Unlike [`Self::read_text`], it spends no time on advice.
    pub fn watch_for_text(&self, path: &Path) -> bool {
        let texts = &mut self.sources.borrow_mut().texts.0;
        if !texts.contains_key(path) && !self.assets.borrow_mut().watch_for(path) {
            texts.insert(path.into(), Err(Error::new("no such file").with_kind(ErrorKind::NotFound)));
        }
        texts.get(path).is_none_or(Result::is_ok)
    }

    fn has_text(&self, path: &Path) -> bool {
        self.sources.borrow().texts.0.get(path).map_or_else(|| self.host.files.exists(path), Result::is_ok)
    }

    /// Runs a Lua file that a script names, and returns what it does.
    pub fn run_file(&self, lua: &Lua, path: &Path) -> LuaResult<Value> {
        self.run_source(lua, path, &self.read_script(path)?, Value::Nil)
    }

    /// Reads a script that another one names.
    fn read_script(&self, path: &Path) -> Result<Arc<[u8]>> {
        self.read_text_as(&kinds::SCRIPT, path).map_err(|error| error.context(path.display()))
    }

    /// Compiles and runs Lua text. `argument` is its `...`.
    pub fn run_source(&self, lua: &Lua, path: &Path, bytes: &[u8], argument: Value) -> LuaResult<Value> {
        // To the VM, a name that starts with `=` is one of our own chunks.
        let name = format!("{}{}", if path.to_string_lossy().starts_with('=') { "./" } else { "" }, path.display());
        let chunk = compile(lua, &name, bytes, None)?;
        let text = crate::import::text::decode(bytes);
        self.sources.borrow_mut().files.push(Rc::new(Source::new(name, path.into(), &text)));
        Ok(chunk.call(argument)?)
    }

    /// The path of a file that a script names, from the folder of `file`, or else of the running line's file.
    pub fn resolve(&self, lua: &Lua, file: Option<&str>, name: &str) -> PathBuf {
        let sources = self.sources.borrow();
        let source =
            file.map_or_else(|| sources.named(&caller(lua).file), |file| sources.named(file)).or(sources.files.first());
        self.host.files.beside(source.map_or(Path::new(""), |source| &source.path), name)
    }

    /// Loads a module once. It is looked for beside the file that asks, then beside each file loaded before it.
    pub fn require(&self, lua: &Lua, name: &str) -> LuaResult<Value> {
        let is_path = name.contains(['/', '\\']) || name.ends_with(".lua");
        let stem = if is_path { name.strip_suffix(".lua").unwrap_or(name).to_owned() } else { name.replace('.', "/") };
        if stem.starts_with(['/', '\\']) || Path::new(&stem).is_absolute() {
            bail!("module '{name}' must be named by its path from this script, as in require \"../lib/tools\"");
        }
        let forms = [format!("{stem}.lua"), format!("{stem}/init.lua")];
        let mut paths: Vec<PathBuf> = forms.iter().map(|form| self.resolve(lua, None, form)).collect();
        for path in self
            .sources
            .borrow()
            .files
            .iter()
            .flat_map(|source| forms.iter().map(|form| self.host.files.beside(&source.path, form)))
        {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        if let Some(path) = paths.iter().find(|path| self.has_text(path)) {
            return self.load_module(lua, name, path);
        }
        // Reading them all has them watched, so that writing any of them reloads.
        let failures: Vec<_> = paths.iter().filter_map(|path| self.read_text(path).err()).collect();
        let hint = if strsim::damerau_levenshtein(name, "moonrig") <= 2 { "; did you mean 'moonrig'?" } else { "" };
        let why = failures.first().map_or("no such file", Error::message);
        let cause = format!("unknown module '{name}'{hint} ({}: {why})", paths[0].display());
        Err(Error::new(cause).with_kind(ErrorKind::NotFound).into())
    }

    fn load_module(&self, lua: &Lua, name: &str, path: &Path) -> LuaResult<Value> {
        let key = self.host.files.real_path(path);
        let known = self.sources.borrow().modules.get(&key).cloned();
        match known {
            Some(Some(module)) => return Ok(module),
            Some(None) => bail!("module '{name}' requires itself, directly or through others"),
            None => self.sources.borrow_mut().modules.insert(key.clone(), None),
        };
        let module = self.read_script(path).map_err(Into::into).and_then(|bytes| {
            if bytes.trim_ascii().is_empty() {
                return Err(Error::new("the module is empty; is it only half saved?").in_file(path.display()).into());
            }
            self.run_source(lua, path, &bytes, Value::String(lua.create_string(name)?))
        });
        let module = module.map(|module| if module.is_nil() { Value::Boolean(true) } else { module });
        match &module {
            Ok(module) => self.sources.borrow_mut().modules.insert(key, Some(module.clone())),
            Err(_) => self.sources.borrow_mut().modules.remove(&key),
        };
        module
    }
}

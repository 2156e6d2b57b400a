//! Runs Lua files: the main script, and what it brings in with `require`.

use super::ScriptContext;
use super::outline::Source;
use super::sandbox::{caller, compile};
use crate::assets::kinds;
use crate::lua::LuaResult;
use mlua::{Function, Lua, Value};
use moonrig_core::error::{Error, bail};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Default)]
pub struct Sources {
    /// The main script is first.
    pub files: Vec<Rc<Source>>,
    /// One of them may call `why`, so every tick must note its reasons.
    pub asks_why: bool,
    /// By real path. A module that is still loading has no value.
    modules: HashMap<PathBuf, Option<Value>>,
}

impl Sources {
    pub fn named(&self, name: &str) -> Option<&Rc<Source>> {
        self.files.iter().rfind(|source| source.name == name)
    }

    /// The lines that a function was written on.
    pub fn text_of(&self, lua: &Lua, function: &Function) -> Option<String> {
        let (info, place) = (function.info(), super::sandbox::location_of_function(lua, function)?);
        Some(self.named(&place.file)?.lines(info.line_defined?, info.last_line_defined?))
    }
}

impl ScriptContext {
    pub fn run_file(&self, lua: &Lua, path: &Path) -> LuaResult<Value> {
        self.run_source(lua, path, &self.read_script(path)?, Value::Nil)
    }

    /// For a script that another one names.
    fn read_script(&self, path: &Path) -> moonrig_core::error::Result<Arc<[u8]>> {
        self.read_text_as(&kinds::SCRIPT, path).map_err(|error| error.context(path.display()))
    }

    pub fn run_source(&self, lua: &Lua, path: &Path, bytes: &[u8], argument: Value) -> LuaResult<Value> {
        // To the VM, a name that starts with `=` is one of our own chunks.
        let name = format!("{}{}", if path.to_string_lossy().starts_with('=') { "./" } else { "" }, path.display());
        let chunk = compile(lua, &name, bytes, None)?;
        let text = crate::import::text::decode(bytes);
        self.sources.borrow_mut().files.push(Rc::new(Source::new(name, path.into(), &text)));
        self.sources.borrow_mut().asks_why |= super::bind::asks_why(text.as_bytes());
        Ok(chunk.call(argument)?)
    }

    /// A path that the running line names, from that line's file.
    pub fn resolve(&self, lua: &Lua, file: Option<&str>, name: &str) -> PathBuf {
        let sources = self.sources.borrow();
        let source =
            file.map_or_else(|| sources.named(&caller(lua).file), |file| sources.named(file)).or(sources.files.first());
        self.files.beside(source.map_or(Path::new(""), |source| &source.path), name)
    }

    /// Looks beside the file that asks, then beside each file loaded before it.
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
            .flat_map(|source| forms.iter().map(|form| self.files.beside(&source.path, form)))
        {
            paths.extend((!paths.contains(&path)).then_some(path));
        }
        if let Some(path) = paths.iter().find(|path| self.has_text(path)) {
            return self.load_module(lua, name, path);
        }
        // Reading them all has them watched, so that writing any of them reloads.
        let failures: Vec<_> = paths.iter().filter_map(|path| self.read_text(path).err()).collect();
        let hint = if strsim::damerau_levenshtein(name, "moonrig") <= 2 { "; did you mean 'moonrig'?" } else { "" };
        bail!(
            "unknown module '{name}'{hint} ({}: {})",
            paths[0].display(),
            failures.first().map_or("no such file", Error::message)
        )
    }

    fn load_module(&self, lua: &Lua, name: &str, path: &Path) -> LuaResult<Value> {
        let key = self.files.real_path(path);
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

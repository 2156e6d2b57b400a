//! Chooses the clips and lines to prepare before a tick asks for them, by the strings in a script.

use super::{Script, string_literals};
use crate::WorkAhead;
use crate::assets::{Job, is_playable, kinds};
use crate::import::text;
use indexmap::{IndexMap, IndexSet};
use moonrig_core::graph::ClipLibrary;
use moonrig_core::modifier::{ModifierInstance, face::VisemeLipSync};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The most sets of clips that are prepared. A crowd shares a few.
const MOST_LIBRARIES: usize = 256;
/// The fewest bytes of a string that is taken as the start of a clip's name, as in `"attack" .. count`.
const SHORTEST_PREFIX: usize = 3;

impl Script {
    /// Starts on the work that this load's ticks may need, if its host plays in real time.
    pub(super) fn work_ahead(&self) {
        let host = &self.context.host;
        let extent = host.tools.work_ahead();
        // A pack has this work done.
        if extent == WorkAhead::Nothing || host.pack.is_some() {
            return;
        }
        let scripts = self.texts().files().filter(|(path, _)| kinds::has_extension(path, kinds::SCRIPT.extensions));
        let strings_of = |source: &[u8]| string_literals(&text::decode(source)).into_iter().map(|string| string.value);
        let scripts: Vec<(PathBuf, IndexSet<String>)> =
            scripts.map(|(path, source)| (path, strings_of(&source).collect())).collect();
        let strings = scripts.iter().flat_map(|(_, strings)| strings.iter().map(String::as_str)).collect();
        let (mut soon, mut later) = self.clip_jobs(&strings);

        let is_visemes = |modifier: &ModifierInstance| modifier.of_kind::<VisemeLipSync>().is_some();
        let recognises = self.scene().characters.values().flat_map(|character| &character.modifiers).any(is_visemes);
        let mut assets = self.context.assets.borrow_mut();
        let in_scripts = || scripts.iter().flat_map(|(path, strings)| strings.iter().map(move |string| (path, string)));
        let (whole, partial): (Vec<_>, Vec<_>) = in_scripts().partition(|(_, string)| is_whole_sound_name(string));
        let named = whole.into_iter().map(|(script, name)| host.files.beside(script, name));
        soon.extend(assets.sound_jobs(named, recognises));
        if extent == WorkAhead::Everything {
            let lines = self.sheet_lines();
            let wording_job = |line: &Arc<moonrig_core::scene::LineSource>| {
                Some(assets.wording_job(line.text.clone()?, line.language.clone()?))
            };
            later.splice(..0, lines.iter().filter_map(wording_job));
            let opened: Vec<PathBuf> = assets.sounds().map(|(path, _)| path.to_owned()).collect();
            let opened = opened.into_iter().chain(lines.iter().filter_map(|line| line.audio.clone()));
            let begun = partial.into_iter().flat_map(|(script, string)| host.files.sounds_begun_by(script, string));
            later.splice(..0, assets.sound_jobs(opened.chain(begun), recognises));
        } else {
            later.clear();
        }
        assets.plan_ahead(soon, later);
    }

    /// The jobs for the clips that a string names or begins, and those for the rest.
    fn clip_jobs(&self, strings: &BTreeSet<&str>) -> (Vec<Job>, Vec<Job>) {
        let starts: BTreeSet<&str> = strings.iter().filter_map(|string| string.split('%').next()).collect();
        let is_named = |name: &str| {
            let mut prefixes = (SHORTEST_PREFIX.min(name.len())..=name.len()).filter_map(|end| name.get(..end));
            prefixes.any(|prefix| starts.contains(prefix))
        };
        let (mut named, mut others) = (Vec::new(), Vec::new());
        for library in self.libraries() {
            for name in library.names() {
                let jobs = if is_named(name) { &mut named } else { &mut others };
                let (library, name) = (library.clone(), name.to_owned());
                jobs.push(Box::new(move || library.prepare(&name)) as Job);
            }
        }
        (named, others)
    }

    fn libraries(&self) -> Vec<Arc<ClipLibrary>> {
        let mut libraries = IndexMap::new();
        for character in self.scene().characters.values() {
            let library = &character.library;
            // Libraries that add nothing to one model have the same clips.
            let added = (!library.entries.is_empty()).then_some(Arc::as_ptr(library));
            libraries
                .entry((Arc::as_ptr(&library.model), library.root.is_some(), added))
                .or_insert_with(|| library.clone());
        }
        libraries.into_values().take(MOST_LIBRARIES).collect()
    }
}

fn is_whole_sound_name(string: &str) -> bool {
    is_playable(Path::new(string)) && !string.contains('%')
}

//! Clips written in Lua.

use super::Builder;
use super::target::TARGET_KEYS;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use moonrig_core::math::Ease;
use moonrig_core::rig::{Key, KeyTrack, RawClip, bake};

/// Seconds, of one clip and of all its tracks together.
const LONGEST: f64 = 600.0;
const LONGEST_IN_ALL: f64 = 60_000.0;

impl Builder<'_> {
    pub(super) fn keyed_take(&self, name: &str, options: &Options) -> LuaResult<RawClip> {
        let mut tracks = Vec::new();
        for track in options.need("tracks")?.list()? {
            let track = track.options(&[TARGET_KEYS, &["keys", "ease"]])?;
            let drives = self.target_drives(&track)?;
            let keys = keys(&track.need("keys")?, track.read("ease", ease)?.unwrap_or(Some(Ease::Smooth)))?;
            tracks.extend(drives.into_iter().map(|drive| KeyTrack { drive, keys: keys.clone() }));
        }
        let last = tracks.iter().filter_map(|track| track.keys.last()).map(|key| key.at).fold(0.0, f64::max);
        let length = options.read("length", |length| length.within(last..=LONGEST))?.unwrap_or(last);
        if length * tracks.len() as f64 > LONGEST_IN_ALL {
            return options.whole.refuse(format_args!("a clip's tracks can last at most {LONGEST_IN_ALL} s in all"));
        }
        Ok(bake(name, &tracks, length, &self.library.model.skeleton))
    }
}

/// None for a step.
fn ease(arg: &Arg) -> LuaResult<Option<Ease>> {
    let eases: Vec<_> = Ease::NAMES.iter().map(|(name, ease)| (*name, Some(*ease))).chain([("step", None)]).collect();
    arg.choice("ease", &eases)
}

fn keys(list: &Arg, usual: Option<Ease>) -> LuaResult<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    for item in list.list()? {
        let (numbers, named) = if item.value.is_table() { item.split()? } else { Default::default() };
        let [at, value] = &numbers[..] else { return item.must_be("a time and a value, as in { 0.5, 20 }") };
        let own = match &named[..] {
            [] => usual,
            [(key, own)] if key == "ease" => ease(own)?,
            _ => return item.refuse("beside its time and value, a key can have only 'ease'"),
        };
        let key = Key { at: at.within(0.0..=LONGEST)?, value: value.amount()?, ease: own };
        if let Some(before) = keys.last().filter(|before| before.at >= key.at) {
            return item
                .refuse(format_args!("keys must be in order of time, but {} s follows {} s", key.at, before.at));
        }
        keys.push(key);
    }
    if keys.is_empty() { list.refuse("a track needs at least one key") } else { Ok(keys) }
}

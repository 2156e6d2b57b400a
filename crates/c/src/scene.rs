//! Opens, steps, reloads and closes a scene.

use crate::ground::MoonrigGround;
use crate::handle::{MoonrigCharacter, MoonrigScene, with};
use crate::pointers::{List, Text, give, items};
use crate::status::{Failure, MoonrigStatus, Outcome, guarded};
use moonrig_runtime::{Host, Memory, Options, Scene};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// How a scene runs. Start from `moonrig_default_options`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MoonrigOptions {
    /// Ticks a second; 60 by default.
    pub rate: f64,
    /// The seed of `math.random`; 0 by default.
    pub seed: u64,
    /// The most inputs that are recorded, at about 100 bytes each; 250,000 by default. Past it the recording is dropped.
    pub max_recorded_inputs: usize,
    /// The host's world; none by default.
    pub ground: MoonrigGround,
}

/// A file in memory.
#[repr(C)]
pub struct MoonrigFile {
    /// Its path, with `/` between folders.
    pub path: Text,
    /// Its contents.
    pub bytes: *const u8,
    /// How many bytes it has.
    pub length: usize,
}

/// A scene's time.
#[repr(C)]
pub struct MoonrigClock {
    /// Seconds since the start.
    pub time: f64,
    /// Seconds in one tick.
    pub dt: f64,
}

/// The options that a null pointer stands for.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_default_options() -> MoonrigOptions {
    let Options { rate, seed, max_recorded_inputs, .. } = Options::default();
    MoonrigOptions { rate, seed, max_recorded_inputs, ground: MoonrigGround::NONE }
}

fn open(
    read_files: impl FnOnce() -> Outcome<Option<Arc<Memory>>>,
    path: Text,
    options: Option<&MoonrigOptions>,
    scene: Option<&mut MaybeUninit<*mut MoonrigScene>>,
) -> MoonrigStatus {
    guarded(|| {
        let place =
            scene.ok_or_else(|| Failure::invalid("the place for the scene is null"))?.write(std::ptr::null_mut());
        let given = options.copied().unwrap_or_else(|| moonrig_default_options());
        let mut options = Options::default();
        (options.rate, options.seed, options.max_recorded_inputs) = (given.rate, given.seed, given.max_recorded_inputs);
        let memory = read_files()?;
        let mut host = memory.clone().map_or_else(Host::default, Host::new);
        if let Some(terrain) = given.ground.terrain() {
            host = host.with_terrain(terrain);
        }
        let scene = Scene::open_in(host, path.get("the path")?, &options)?;
        *place = Box::into_raw(Box::new(MoonrigScene::new(scene, memory)));
        Ok(())
    })
}

unsafe fn insert(memory: &Memory, file: &MoonrigFile) -> Outcome {
    // SAFETY: the caller's file has `length` bytes.
    memory.insert(file.path.get("a file's path")?, unsafe { items(file.bytes, file.length) }?.to_vec());
    Ok(())
}

/// Opens a pack (`.moonrig`) or a script (`.lua`) on the disk. `options` may be null. After a failure, `*scene` is null.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_open(
    path: Text,
    options: Option<&MoonrigOptions>,
    scene: Option<&mut MaybeUninit<*mut MoonrigScene>>,
) -> MoonrigStatus {
    open(|| Ok(None), path, options, scene)
}

/// Like `moonrig_open`, but reads nothing from the disk. `path` names one of `files`: a pack, or a script whose assets
/// are the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_open_bytes(
    path: Text,
    files: *const MoonrigFile,
    file_count: usize,
    options: Option<&MoonrigOptions>,
    scene: Option<&mut MaybeUninit<*mut MoonrigScene>>,
) -> MoonrigStatus {
    let read_files = || {
        let memory = Memory::default();
        // SAFETY: the caller passes `file_count` files.
        unsafe { items(files, file_count)?.iter().try_for_each(|file| insert(&memory, file)) }?;
        Ok(Some(Arc::new(memory)))
    };
    open(read_files, path, options, scene)
}

/// Adds or replaces a file of a scene from `moonrig_open_bytes`. It counts as a save, which `moonrig_reload` takes up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_put_file(scene: Option<&MoonrigScene>, file: Option<&MoonrigFile>) -> MoonrigStatus {
    with(scene, |state| {
        let memory =
            state.memory.as_ref().ok_or_else(|| Failure::invalid("the scene reads its files from the disk"))?;
        // SAFETY: the caller's file has `length` bytes.
        unsafe { insert(memory, file.ok_or_else(|| Failure::invalid("the file is null"))?) }
    })
}

/// Frees a scene, with all its handles and text. A null scene is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_close(scene: *mut MoonrigScene) -> MoonrigStatus {
    guarded(|| {
        // SAFETY: the pointer is null or came from `open`, and has not been closed.
        let Some(open) = (unsafe { scene.as_ref() }) else { return Ok(()) };
        drop(open.enter()?);
        // SAFETY: no call is running on it, and this is its own thread.
        drop(unsafe { Box::from_raw(scene) });
        Ok(())
    })
}

/// Takes one tick. A script's error is reported once, and the tick has still been taken, so the game can go on.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_step(scene: Option<&MoonrigScene>) -> MoonrigStatus {
    with(scene, |state| Ok(state.scene.step()?))
}

/// Tells whether any of the scene's files has been saved since it was loaded. It reads them, so ask a few times a second.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_has_changed(
    scene: Option<&MoonrigScene>,
    has_changed: Option<&mut MaybeUninit<bool>>,
) -> MoonrigStatus {
    with(scene, |state| give(has_changed, state.scene.has_changed()))
}

/// Takes one tick with the files as they are now, and keeps the scene's state. After a failure no tick was taken, and
/// the last good version goes on.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_reload(scene: Option<&MoonrigScene>) -> MoonrigStatus {
    with(scene, |state| Ok(state.scene.reload()?))
}

/// Reads the scene's time.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_clock(
    scene: Option<&MoonrigScene>,
    clock: Option<&mut MaybeUninit<MoonrigClock>>,
) -> MoonrigStatus {
    with(scene, |state| give(clock, MoonrigClock { time: state.scene.time(), dt: state.scene.dt() }))
}

/// Hashes every character's position, parameters and pose. Two runs that have come apart differ in it.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_fingerprint(
    scene: Option<&MoonrigScene>,
    hash: Option<&mut MaybeUninit<u64>>,
) -> MoonrigStatus {
    with(scene, |state| give(hash, state.scene.fingerprint()))
}

/// Takes the oldest thing that the script has printed or been warned of, or gives null. It lasts until the next call
/// on the scene.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_next_message(
    scene: Option<&MoonrigScene>,
    message: Option<&mut MaybeUninit<Text>>,
) -> MoonrigStatus {
    with(scene, |state| {
        if state.messages.is_empty() {
            state.messages = state.scene.take_messages().into();
        }
        give(message, state.messages.pop_front().map_or(Text::NULL, |next| state.scratch.text(&next)))
    })
}

/// Gives all that the host has written so far, as the text of a `.rec` file for `moonrig run SCRIPT --input FILE`.
/// It lasts until the next call on the scene.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_recording(
    scene: Option<&MoonrigScene>,
    text: Option<&mut MaybeUninit<Text>>,
) -> MoonrigStatus {
    with(scene, |state| give(text, state.scratch.text(&state.scene.recording()?)))
}

/// Lists the characters' names, in the order declared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_character_names(
    scene: Option<&MoonrigScene>,
    names: *mut Text,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(names, capacity, count) };
    with(scene, |state| list.fill(state.scene.character_names().iter().map(|name| state.names.of(name))))
}

/// Finds a character by its name. One name always gives the same handle.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_find_character(
    scene: Option<&MoonrigScene>,
    name: Text,
    character: Option<&mut MaybeUninit<MoonrigCharacter>>,
) -> MoonrigStatus {
    with(scene, |state| {
        let id = state.scene.character_id(name.get("the character's name")?)?;
        give(character, state.characters.insert_full(id).0 as MoonrigCharacter)
    })
}

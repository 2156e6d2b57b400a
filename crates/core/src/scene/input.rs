//! Everything that reaches a simulation from outside: keys, sticks, and edits from a panel or a host. All of it can be recorded.

use super::{Axis, Character, Key};
use crate::controller::SteeringRequest;
use crate::error::Result;
use crate::expr::Value;
use glam::{DVec3, Vec3Swizzles};
use std::path::PathBuf;
use std::sync::Arc;

/// One thing that was done to a scene between two ticks.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// A key or button changed.
    Key {
        /// Which one.
        key: Key,
        /// It is now held.
        down: bool,
    },
    /// A stick, a trigger or the pointer moved.
    Axis {
        /// Which one.
        axis: Axis,
        /// Its new position.
        value: f64,
    },
    /// The character of this name was edited.
    Edit(Arc<str>, Edit),
}

/// A change to one character. It names things, so that it still applies after the script is edited.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Sets a parameter, as a script does.
    Set {
        /// The parameter's name.
        param: Arc<str>,
        /// Its new value.
        value: Value,
    },
    /// Holds a parameter at a value, as a slider does, or lets it go.
    Pin {
        /// The parameter's name.
        param: Arc<str>,
        /// None lets it go.
        value: Option<Value>,
    },
    /// Sets a trigger.
    Fire {
        /// The trigger's name.
        trigger: Arc<str>,
    },
    /// Plays a clip above all layers.
    Play {
        /// The clip's name.
        clip: Arc<str>,
    },
    /// Moves the character to where a game has it. This is no teleport, so springs and planted feet feel the move.
    Place {
        /// Metres, in the world.
        position: DVec3,
        /// Degrees from +Z toward +X.
        yaw: f64,
    },
    /// Sets the character's velocity, in metres a second in the world.
    Velocity(DVec3),
    /// Steers the character's controller.
    Steer {
        /// Metres a second, in the world. Its y is not used.
        velocity: DVec3,
        /// Degrees from +Z toward +X. With None it faces the way that it is steered.
        yaw: Option<f64>,
    },
    /// Makes the character's controller jump.
    Jump {
        /// Metres, or None for the controller's own jump height.
        height: Option<f64>,
    },
    /// Hides or shows what a layer or a modifier does.
    Mute {
        /// The layer's or modifier's name.
        part: Arc<str>,
        /// False shows it again.
        muted: bool,
    },
    /// Shows one layer or one modifier alone.
    Solo {
        /// The layer's or modifier's name. None shows them all again.
        part: Option<Arc<str>>,
    },
}

impl Input {
    /// Whether `old` comes to nothing when this follows it in one tick.
    pub fn supersedes(&self, old: &Input) -> bool {
        match (self, old) {
            (Input::Axis { axis, .. }, Input::Axis { axis: other, .. }) => axis == other,
            (Input::Edit(name, Edit::Pin { param, .. }), Input::Edit(old_name, Edit::Pin { param: old_param, .. })) => {
                name == old_name && param == old_param
            }
            _ => false,
        }
    }
}

impl Edit {
    /// Makes the change. It fails, and changes nothing, if it names something that the character lacks.
    pub fn apply(&self, character: &mut Character) -> Result<()> {
        let params = &mut character.params;
        match self {
            Edit::Set { param, value } => params.set(params.find(param)?, value.clone())?,
            Edit::Pin { param, value: Some(value) } => params.pin(params.find(param)?, value.clone())?,
            Edit::Pin { param, value: None } => params.unpin(params.find(param)?),
            Edit::Fire { trigger } => params.fire(trigger)?,
            Edit::Play { clip } => character.audition(clip, Default::default())?,
            Edit::Place { position, yaw } => {
                character.movement.position = *position;
                character.movement.yaw = *yaw;
                character.update_root();
            }
            Edit::Velocity(velocity) => character.movement.velocity = *velocity,
            Edit::Steer { velocity, yaw } => character.steer(SteeringRequest::new(velocity.xz(), *yaw))?,
            Edit::Jump { height } => {
                character.jump(*height)?;
            }
            Edit::Mute { part, muted } => {
                character.check_part(part)?;
                character.switches.mute(part, *muted);
            }
            Edit::Solo { part } => {
                if let Some(part) = part {
                    character.check_part(part)?;
                }
                character.switches.solo = part.clone();
            }
        }
        Ok(())
    }
}

/// A character's mute and solo switches. They change only what shows: a muted layer's clocks, events and root motion go on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches {
    /// The names of the muted layers and modifiers.
    pub muted: Vec<Arc<str>>,
    /// A soloed layer silences the other layers, and a soloed modifier the other modifiers.
    pub solo: Option<Arc<str>>,
}

impl Switches {
    /// Mutes or unmutes a layer or a modifier.
    pub fn mute(&mut self, part: &Arc<str>, muted: bool) {
        self.muted.retain(|other| other != part);
        if muted {
            self.muted.push(part.clone());
        }
    }

    /// Whether a layer or modifier is kept from showing. `peers` names all the layers, or all the modifiers.
    pub fn silences<'a>(&self, part: &str, mut peers: impl Iterator<Item = &'a Arc<str>>) -> bool {
        match &self.solo {
            Some(solo) if peers.any(|other| other == solo) => **solo != *part,
            _ => self.muted.iter().any(|muted| **muted == *part),
        }
    }
}

/// A number that a script has handed to a slider. Moving the slider writes a file, which reloads the script.
#[derive(Clone, Debug, PartialEq)]
pub struct Tunable {
    /// The slider's label, and the value's key in its file.
    pub name: Arc<str>,
    /// The file that its value is kept in.
    pub file: PathBuf,
    /// The value that the script gives it.
    pub default: f64,
    /// The ends of its slider.
    pub range: (f64, f64),
    /// The value in its file, if it has one there.
    pub tuned: Option<f64>,
}

impl Tunable {
    /// The value that the script sees.
    pub fn value(&self) -> f64 {
        self.tuned.unwrap_or(self.default)
    }
}

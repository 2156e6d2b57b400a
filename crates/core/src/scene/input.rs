//! Everything that reaches the simulation from outside. A script and a list of these give the same scene every time.

use super::{Axis, Key, Scene};
use crate::error::Result;
use crate::expr::Value;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key {
        key: Key,
        down: bool,
    },
    Axis {
        axis: Axis,
        value: f64,
    },
    /// From a panel, to a character.
    Edit(Arc<str>, Edit),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Holds a parameter at a value, as a slider does, or lets it go.
    Pin {
        param: Arc<str>,
        value: Option<Value>,
    },
    Fire {
        trigger: Arc<str>,
    },
    Play {
        clip: Arc<str>,
    },
    /// Of a layer or a modifier.
    Mute {
        part: Arc<str>,
        muted: bool,
    },
    Solo {
        part: Option<Arc<str>>,
    },
}

impl Input {
    /// Whether `old` comes to nothing when this follows it in one tick.
    pub fn supersedes(&self, old: &Input) -> bool {
        match (self, old) {
            (Input::Axis { axis, .. }, Input::Axis { axis: other, .. }) => axis == other,
            (Input::Edit(own, Edit::Pin { param, .. }), Input::Edit(owner, Edit::Pin { param: other, .. })) => {
                (own, param) == (owner, other)
            }
            _ => false,
        }
    }
}

impl Scene {
    pub fn receive(&mut self, input: &Input) -> Result<()> {
        match input {
            Input::Key { key, down } => self.keys.set(*key, *down),
            Input::Axis { axis, value } => self.keys.set_axis(*axis, *value),
            Input::Edit(character, edit) => {
                let index = self.find(character)?;
                self.characters[index].edit(edit)?;
            }
        }
        Ok(())
    }
}

impl super::Character {
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        match edit {
            Edit::Pin { param, value: Some(value) } => self.params.pin(self.params.find(param)?, value.clone()),
            Edit::Pin { param, value: None } => self.params.find(param).map(|index| self.params.unpin(index)),
            Edit::Fire { trigger } => self.params.fire(trigger),
            Edit::Play { clip } => self.audition(clip, Default::default()),
            Edit::Mute { part, muted } => self.check_part(part).map(|()| self.switches.mute(part, *muted)),
            Edit::Solo { part } => {
                part.iter().try_for_each(|part| self.check_part(part))?;
                self.switches.solo = part.clone();
                Ok(())
            }
        }
    }
}

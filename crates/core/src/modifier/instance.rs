//! One modifier on one character: its definition, which is shared, with its weight and state.

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::rig::Pose;
use glam::Vec3;
use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

/// A modifier of any kind, with what it remembers from tick to tick.
#[derive(Clone, Debug)]
pub struct ModifierInstance {
    /// Unique on its character. State migrates across a reload by this name.
    pub name: Arc<str>,
    weight_formula: Arc<Formula>,
    /// Its weight in the last tick, from 0 to 1.
    pub weight: f32,
    /// Modifiers that are declared later still run before it.
    pub stays_last: bool,
    body: Body,
}

/// Why a character's modifiers must stop at one of them, and go on in a later stage of the tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// It is a script's function, which can run only on the script's thread.
    Script,
    /// It is a ragdoll, which steps with all the others.
    Ragdoll,
}

#[derive(Clone, Debug)]
enum Body {
    BuiltIn(Box<dyn AnyModifier>),
    Paused(Pause),
}

impl ModifierInstance {
    /// Asks the CPU to fetch the state that the next tick will read.
    #[inline]
    pub fn prefetch(&self) {
        if let Body::BuiltIn(modifier) = &self.body {
            crate::math::prefetch(&**modifier);
        }
    }

    /// A script's function. [`Self::with`] and [`Self::as_ragdoll`] make it another kind.
    pub fn scripted(name: Arc<str>, weight: Formula) -> Self {
        Self {
            name,
            weight_formula: Arc::new(weight),
            weight: 0.0,
            stays_last: false,
            body: Body::Paused(Pause::Script),
        }
    }

    /// Makes it a built-in modifier, in its first state.
    pub fn with(self, modifier: impl Modifier) -> Self {
        let typed = Typed { def: Arc::new(modifier), state: Default::default() };
        Self { body: Body::BuiltIn(Box::new(typed)), ..self }
    }

    /// Makes it the turn of the character's ragdoll.
    pub fn as_ragdoll(&self) -> Self {
        Self { body: Body::Paused(Pause::Ragdoll), ..self.clone() }
    }

    /// Keeps it after the modifiers that are declared later.
    pub fn kept_last(self) -> Self {
        Self { stays_last: true, ..self }
    }

    /// None for a built-in modifier, which runs on any thread.
    #[inline]
    pub fn pause(&self) -> Option<Pause> {
        match self.body {
            Body::BuiltIn(_) => None,
            Body::Paused(pause) => Some(pause),
        }
    }

    fn built_in(&self) -> Option<&dyn AnyModifier> {
        match &self.body {
            Body::BuiltIn(modifier) => Some(&**modifier),
            Body::Paused(_) => None,
        }
    }

    /// About how many bytes a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.built_in().map_or(0, AnyModifier::bytes)
    }

    /// Its definition and state, if it is of that kind.
    pub fn of_kind<M: Modifier>(&self) -> Option<(&M, &M::State)> {
        let any: &dyn Any = self.built_in()?;
        any.downcast_ref::<Typed<M>>().map(|typed| (&*typed.def, &typed.state))
    }

    /// Finds this tick's weight, and runs a built-in modifier with it.
    pub fn apply(&mut self, pose: &mut Pose, context: &mut Context, is_muted: bool) {
        self.weight = if is_muted { 0.0 } else { self.weight_formula.number(context.scope).clamp(0.0, 1.0) as f32 };
        context.weight = self.weight;
        if let Body::BuiltIn(modifier) = &mut self.body {
            modifier.apply(pose, context);
        }
    }

    /// Runs [`Modifier::finish`].
    pub fn finish(&self, pose: &mut Pose) {
        if let Some(modifier) = self.built_in() {
            modifier.finish(pose);
        }
    }

    /// Takes over the state of the modifier that had the same name and kind before a reload.
    pub fn migrate(&mut self, old: &[ModifierInstance]) {
        let same_name = old.iter().find(|other| other.name == self.name).and_then(Self::built_in);
        if let (Body::BuiltIn(modifier), Some(old)) = (&mut self.body, same_name) {
            modifier.migrate(old);
        }
    }

    /// Adds its gizmo, as lines in the world.
    pub fn draw(&self, lines: &mut Vec<[Vec3; 2]>) {
        if let Some(modifier) = self.built_in() {
            modifier.draw(lines);
        }
    }
}

/// A built-in modifier and its state, with their types erased.
trait AnyModifier: Any + Debug + Send + Sync {
    fn apply(&mut self, pose: &mut Pose, context: &mut Context);
    fn finish(&self, pose: &mut Pose);
    fn migrate(&mut self, old: &dyn Any);
    fn draw(&self, lines: &mut Vec<[Vec3; 2]>);
    fn bytes(&self) -> usize;
    fn boxed(&self) -> Box<dyn AnyModifier>;
}

#[derive(Debug)]
struct Typed<M: Modifier> {
    def: Arc<M>,
    state: M::State,
}

impl<M: Modifier> AnyModifier for Typed<M> {
    fn apply(&mut self, pose: &mut Pose, context: &mut Context) {
        self.def.apply(&mut self.state, pose, context);
    }

    fn finish(&self, pose: &mut Pose) {
        self.def.finish(&self.state, pose);
    }

    fn migrate(&mut self, old: &dyn Any) {
        if let Some(old) = old.downcast_ref::<Self>() {
            self.state = self.def.migrate(&old.def, &old.state);
        }
    }

    fn draw(&self, lines: &mut Vec<[Vec3; 2]>) {
        self.def.draw(&self.state, lines);
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.def.bytes(&self.state)
    }

    fn boxed(&self) -> Box<dyn AnyModifier> {
        Box::new(Self { def: self.def.clone(), state: self.state.clone() })
    }
}

impl Clone for Box<dyn AnyModifier> {
    fn clone(&self) -> Self {
        self.boxed()
    }
}

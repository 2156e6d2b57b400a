//! A modifier of any kind, with what it remembers.

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::rig::Pose;
use glam::Vec3;
use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct ModifierInstance {
    pub name: Arc<str>,
    wanted: Arc<Formula>,
    /// As of the last tick, from 0 to 1.
    pub weight: f32,
    /// Those that are declared later still run before it.
    pub stays_last: bool,
    /// None for a Lua function or a ragdoll, which the script runs between the others.
    live: Option<Box<dyn Live>>,
}

impl ModifierInstance {
    pub fn scripted(name: Arc<str>, weight: Formula) -> Self {
        Self { name, wanted: Arc::new(weight), weight: 0.0, stays_last: false, live: None }
    }

    pub fn with(self, effect: impl Modifier) -> Self {
        Self { live: Some(Box::new(Pair { effect: Arc::new(effect), state: Default::default() })), ..self }
    }

    pub fn kept_last(self) -> Self {
        Self { stays_last: true, ..self }
    }

    /// About how much memory a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.live.as_ref().map_or(0, |live| live.bytes())
    }

    /// Its definition and state, if it is of that kind.
    pub fn of_kind<E: Modifier>(&self) -> Option<(&E, &E::State)> {
        let live: &dyn Any = self.live.as_deref()?;
        live.downcast_ref::<Pair<E>>().map(|pair| (&*pair.effect, &pair.state))
    }

    pub fn is_scripted(&self) -> bool {
        self.live.is_none()
    }

    pub fn apply(&mut self, pose: &mut Pose, cx: &mut Context, is_silent: bool) {
        self.weight = if is_silent { 0.0 } else { self.wanted.number(cx.scope).clamp(0.0, 1.0) as f32 };
        cx.weight = self.weight;
        self.live.iter_mut().for_each(|live| live.apply(pose, cx));
    }

    pub fn finish(&self, pose: &mut Pose) {
        self.live.iter().for_each(|live| live.finish(pose));
    }

    /// Goes on from where a modifier of the same name and kind was before a reload.
    pub fn migrate(&mut self, old: &[ModifierInstance]) {
        let namesake = old.iter().find(|other| other.name == self.name).and_then(|other| other.live.as_deref());
        if let Some((live, old)) = self.live.as_mut().zip(namesake) {
            live.carry(old);
        }
    }

    pub fn draw(&self, lines: &mut Vec<[Vec3; 2]>) {
        self.live.iter().for_each(|live| live.draw(lines));
    }
}

/// An effect and its state, with their types hidden.
trait Live: Any + Debug + Send + Sync {
    fn apply(&mut self, pose: &mut Pose, cx: &mut Context);
    fn finish(&self, pose: &mut Pose);
    fn carry(&mut self, old: &dyn Any);
    fn draw(&self, lines: &mut Vec<[Vec3; 2]>);
    fn bytes(&self) -> usize;
    fn boxed(&self) -> Box<dyn Live>;
}

#[derive(Debug)]
struct Pair<E: Modifier> {
    effect: Arc<E>,
    state: E::State,
}

impl<E: Modifier> Live for Pair<E> {
    fn apply(&mut self, pose: &mut Pose, cx: &mut Context) {
        self.effect.apply(&mut self.state, pose, cx);
    }

    fn finish(&self, pose: &mut Pose) {
        self.effect.finish(&self.state, pose);
    }

    fn carry(&mut self, old: &dyn Any) {
        if let Some(old) = old.downcast_ref::<Self>() {
            self.state = self.effect.migrate(&old.effect, &old.state);
        }
    }

    fn draw(&self, lines: &mut Vec<[Vec3; 2]>) {
        self.effect.draw(&self.state, lines);
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.effect.bytes(&self.state)
    }

    fn boxed(&self) -> Box<dyn Live> {
        Box::new(Self { effect: self.effect.clone(), state: self.state.clone() })
    }
}

impl Clone for Box<dyn Live> {
    fn clone(&self) -> Self {
        self.boxed()
    }
}

//! The node that ties one of a script's characters to a body, a skeleton and the inspector.

use crate::params;
use crate::rig::{Rig, descendants};
use crate::scene::{MoonrigScene, Shared};
use crate::values::{fields, numbers, param, variant, vector};
use godot::builtin::math::ApproxEq;
use godot::classes::{CollisionObject3D, Engine, INode, Skeleton3D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use indexmap::IndexMap;
use moonrig_runtime::{CharacterId, Event, ParamInfo, Result, Scene};
use std::cell::RefCell;
use std::rc::Rc;

/// Drives a Skeleton3D and its blend shapes from one of a script's characters.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct MoonrigCharacter {
    /// The character's name in the script. If it is empty, it is the first.
    #[export]
    character: GString,
    /// The node that runs the script. By default it is the nearest that is above this one, or beside one of those.
    #[export]
    scene: Option<Gd<MoonrigScene>>,
    /// The node that stands where the character does. By default it is the parent.
    #[export]
    body: Option<Gd<Node3D>>,
    /// By default it is the first within the body.
    #[export]
    skeleton: Option<Gd<Skeleton3D>>,
    /// Whether the controller or root motion moves the body. If not, the game does, and the character follows.
    #[export]
    #[init(val = true)]
    moves_body: bool,

    shared: Option<Rc<RefCell<Shared>>>,
    /// The values that parameters were given in the editor or before the script opened.
    given: IndexMap<String, Variant>,
    link: Option<Link>,
    base: Base<Node>,
}

/// What the node found in one version of the script.
struct Link {
    version: u64,
    name: String,
    /// None if the script has no such character, or another node drives it.
    id: Option<CharacterId>,
    body: Option<Gd<Node3D>>,
    rig: Option<Rig>,
    /// The body's transform as it was last seen or set. A difference is the game's doing.
    left_at: Transform3D,
    /// The position and yaw that the body was last given. Moving a node is slow, so one that stays is left alone.
    place: Option<([f64; 3], f64)>,
}

#[godot_api]
impl MoonrigCharacter {
    /// Any event, with the fields that a script's handler is given.
    #[signal]
    fn event(name: GString, fields: VarDictionary);

    /// A foot has landed. The surface is a collider's `surface` metadata, or a piece's name.
    #[signal]
    fn footstep(foot: GString, surface: GString);

    /// A layer has entered a state.
    #[signal]
    fn state_entered(layer: GString, state: GString);

    /// Steers a character that has a controller, in metres a second, until the next call.
    #[func]
    fn steer(&mut self, velocity: Vector3) {
        self.attempt(|scene, id| scene.steer(id, numbers(velocity), None));
    }

    /// Like `steer`, but the character faces along `facing`.
    #[func]
    fn strafe(&mut self, velocity: Vector3, facing: Vector3) {
        self.attempt(|scene, id| scene.steer(id, numbers(velocity), Some(yaw_of(facing))));
    }

    /// Jumps by a height in metres, or by the controller's own if that is 0.
    #[func]
    fn jump(&mut self, #[opt(default = 0.0)] height: f64) {
        self.attempt(|scene, id| scene.jump(id, (height != 0.0).then_some(height)));
    }

    /// Sets a trigger.
    #[func]
    fn fire(&mut self, trigger: String) {
        self.attempt(|scene, id| scene.fire(id, &trigger));
    }

    /// Sets a parameter to a number, a boolean, a string or a Vector3.
    #[func]
    fn set_param(&mut self, name: String, value: Variant) {
        let Some(given) = param(&value) else { return godot_error!("moonrig: parameter '{name}' can't be {value}") };
        if self.id().is_none() {
            self.given.insert(name, value);
        } else {
            self.attempt(|scene, id| scene.set_param(id, &name, given));
        }
    }

    /// Reads a parameter.
    #[func]
    fn get_param(&mut self, name: String) -> Variant {
        self.attempt(|scene, id| scene.param_id(id, &name).and_then(|param| scene.get(param)))
            .as_ref()
            .map(variant)
            .unwrap_or_default()
    }

    /// A layer's active state, as in "move/run".
    #[func]
    fn get_state(&mut self, layer: String) -> String {
        self.attempt(|scene, id| scene.character(id)?.state(&layer)).unwrap_or_default()
    }

    /// The character's velocity, in metres a second.
    #[func]
    fn get_velocity(&mut self) -> Vector3 {
        self.attempt(|scene, id| Ok(vector(scene.character(id)?.velocity()))).unwrap_or_default()
    }

    /// Whether its controller is jumping, falling or sliding.
    #[func]
    fn is_airborne(&mut self) -> bool {
        self.attempt(|scene, id| Ok(scene.character(id)?.is_airborne())).unwrap_or_default()
    }
}

impl MoonrigCharacter {
    /// Tells the scene of whatever the game has done to the body.
    pub fn before_tick(&mut self) {
        self.id();
        let Some(Link { body: Some(body), left_at, .. }) = &mut self.link else { return };
        let Some(now) = body.is_instance_valid().then(|| body.get_global_transform()) else { return };
        let (before, yaw) = (std::mem::replace(left_at, now), yaw_of(now.basis.col_c()));
        if self.moves_body && now != before {
            self.attempt(|scene, id| scene.place(id, numbers(now.origin), yaw));
        } else if !self.moves_body {
            // The tick itself then takes the character from where the body was to where it is.
            self.attempt(|scene, id| {
                let is_there =
                    scene.character(id).is_ok_and(|own| own.position() == numbers(before.origin) && own.yaw() == yaw);
                scene.set_velocity(id, numbers((now.origin - before.origin) / scene.dt() as f32))?;
                if is_there { Ok(()) } else { scene.place(id, numbers(before.origin), yaw) }
            });
        }
    }

    /// Moves the body and poses the skeleton. Returns the tick's events.
    pub fn after_tick(&mut self) -> Vec<Event> {
        let (Some(id), Some(shared), Some(link)) = (self.id(), &self.shared, &mut self.link) else { return Vec::new() };
        let mut shared = shared.borrow_mut();
        let events = shared.attempt(|scene| {
            let character = scene.character(id)?;
            let place = Some((character.position(), character.yaw()));
            let has_moved = self.moves_body && std::mem::replace(&mut link.place, place) != place;
            if let Some(body) = link.body.as_mut().filter(|body| has_moved && body.is_instance_valid()) {
                let turn = Basis::from_axis_angle(Vector3::UP, (character.yaw() % 360.0).to_radians() as f32);
                let basis = turn * Basis::from_scale(link.left_at.basis.get_scale().snapped(Vector3::splat(1e-4)));
                body.set_global_transform(Transform3D::new(basis, vector(character.position())));
                link.left_at = body.get_global_transform();
            }
            Ok(character.events())
        });
        if let Some(rig) = &mut link.rig {
            shared.attempt(|scene| rig.pose(&scene.character(id)?));
        }
        events.unwrap_or_default()
    }

    /// Sends an event's signals. A handler may have freed the node.
    pub fn announce(mut node: Gd<Self>, event: &Event) {
        let text = |text: &Option<String>| text.clone().unwrap_or_default().to_variant();
        let special = match event.name.as_str() {
            "footstep" => Some(("footstep", [text(&event.foot), text(&event.surface)])),
            "state_enter" => Some(("state_entered", [text(&event.layer), text(&event.state)])),
            _ => None,
        };
        for (signal, values) in
            special.into_iter().chain([("event", [event.name.to_variant(), fields(event).to_variant()])])
        {
            if node.is_instance_valid() {
                node.emit_signal(signal, &values);
            }
        }
    }

    /// The body, if this node's character has the name.
    pub fn body_if_named(&self, name: &str) -> Option<Gd<Node3D>> {
        let link = self.link.as_ref()?;
        link.body.clone().filter(|body| link.name == name && body.is_instance_valid())
    }

    fn attempt<T>(&mut self, call: impl FnOnce(&mut Scene, CharacterId) -> Result<T>) -> Option<T> {
        let id = self.id()?;
        self.shared.as_ref()?.borrow_mut().attempt(|scene| call(scene, id))
    }

    /// The character's handle. On the first call after a load, it looks the character up and fits the skeleton.
    fn id(&mut self) -> Option<CharacterId> {
        let shared = self.shared.clone()?;
        let mut shared = shared.borrow_mut();
        shared.scene.as_ref()?;
        if self.link.as_ref().is_none_or(|link| link.version != shared.version) {
            self.link = Some(self.linked(&mut shared));
        }
        self.link.as_ref()?.id
    }

    fn name_in(&self, scene: &Scene) -> String {
        let first = || scene.character_names().into_iter().next().unwrap_or_default();
        if self.character.is_empty() { first() } else { self.character.to_string() }
    }

    fn linked(&self, shared: &mut Shared) -> Link {
        let name = shared.scene.as_ref().map(|scene| self.name_in(scene)).unwrap_or_default();
        let mut id = shared.attempt(|scene| scene.character_id(&name));
        let own = self.base().instance_id();
        if id.take_if(|id| *shared.drivers.entry(*id).or_insert(own) != own).is_some() {
            let advice = "give it another character of the script, or a MoonrigScene of its own";
            shared.fail(format_args!("{}: another node drives '{name}' already; {advice}", self.base().get_path()));
        }
        let body = self.body.clone().or_else(|| self.base().get_parent()?.try_cast().ok());
        let left_at = body.as_ref().map_or(Transform3D::IDENTITY, |body| body.get_global_transform());
        let mut link = Link { version: shared.version, name, id, body: body.clone(), rig: None, left_at, place: None };
        let Some(id) = id else { return link };
        // A reload keeps the handle, and with it the character's place and parameters.
        let is_new = self.link.as_ref().is_none_or(|old| old.id != link.id);
        if is_new {
            for (name, value) in self.given.iter().filter_map(|(name, value)| Some((name, param(value)?))) {
                shared.attempt(|scene| scene.set_param(id, name, value));
            }
        }
        let skeleton = self.skeleton.clone().or_else(|| descendants(body.as_ref()?).next());
        let (Some(body), Some(skeleton)) = (body, skeleton) else {
            shared.fail(format_args!("{} needs a body with a Skeleton3D in it", self.base().get_path()));
            return link;
        };
        link.rig = shared.attempt(|scene| Rig::new(&scene.character(id)?, &body, skeleton));
        if is_new {
            // A body that was left at the origin goes where the script puts its character.
            if !left_at.orthonormalized().approx_eq(&Transform3D::IDENTITY) {
                shared.attempt(|scene| scene.place(id, numbers(left_at.origin), yaw_of(left_at.basis.col_c())));
            }
            for collider in descendants::<CollisionObject3D>(&body) {
                shared.probe.iter_mut().for_each(|probe| probe.ignore(collider.get_rid()));
            }
        }
        link
    }

    fn declared(&self) -> Vec<ParamInfo> {
        let shared = self.shared.as_ref().and_then(|shared| shared.try_borrow().ok());
        let scene = shared.as_ref().and_then(|shared| shared.scene.as_ref());
        scene.and_then(|scene| Some(scene.character(&self.name_in(scene)).ok()?.params())).unwrap_or_default()
    }

    fn declared_as(&self, name: &str) -> Option<ParamInfo> {
        self.declared().into_iter().find(|param| param.name == name)
    }

    fn nearest_scene(&self) -> Option<Gd<MoonrigScene>> {
        let mut ancestors = std::iter::successors(self.base().get_parent(), |node| node.get_parent());
        ancestors.find_map(|node| {
            let children = node.get_children();
            std::iter::once(node).chain(children.iter_shared()).find_map(|node| node.try_cast().ok())
        })
    }
}

#[godot_api]
impl INode for MoonrigCharacter {
    /// Entering the tree again, as after a change of parent, joins the scene again.
    fn exit_tree(&mut self) {
        if let Some(shared) = self.shared.take() {
            let (mut shared, own) = (shared.borrow_mut(), self.base().instance_id());
            shared.characters.swap_remove(&own);
            shared.drivers.retain(|_, driver| *driver != own);
        }
        self.link = None;
        self.base_mut().request_ready();
    }

    fn ready(&mut self) {
        let Some(mut scene) = self.scene.clone().or_else(|| self.nearest_scene()) else {
            return if !Engine::singleton().is_editor_hint() {
                godot_error!("moonrig: {} finds no MoonrigScene", self.base().get_path())
            };
        };
        let shared = scene.bind_mut().shared();
        shared.borrow_mut().characters.insert(self.base().instance_id(), self.to_gd());
        self.shared = Some(shared);
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        params::properties(&self.declared(), &self.given)
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        let name = params::name_of(&property)?;
        let given = self.given.get(&name).cloned();
        let live = self.declared_as(&name).map(|param| variant(&param.value));
        if self.link.is_some() { live.or(given) } else { given.or(live) }
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let Some(name) = params::name_of(&property) else { return false };
        match (self.declared_as(&name), Engine::singleton().is_editor_hint()) {
            (Some(declared), true) if declared.is_trigger || variant(&declared.default) == value => {
                drop(self.given.shift_remove(&name))
            }
            (_, true) => drop(self.given.insert(name, value)),
            (Some(declared), false) if declared.is_trigger && value.booleanize() => self.fire(name),
            (Some(declared), false) if declared.is_trigger => {}
            (_, false) => self.set_param(name, value),
        }
        true
    }

    fn on_property_get_revert(&self, property: StringName) -> Option<Variant> {
        self.declared_as(&params::name_of(&property)?).map(|param| variant(&param.default))
    }
}

/// Degrees from +Z toward +X.
fn yaw_of(direction: Vector3) -> f64 {
    f64::from(direction.x).atan2(direction.z.into()).to_degrees()
}

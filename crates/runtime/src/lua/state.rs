//! Copies `mr.state` from one VM to the next, with its shared and cyclic tables as they were, and names what it drops.

use super::Object;
use super::arg::describe;
use super::bind::{Rotation, Vector};
use super::sandbox::sorted_pairs;
use crate::lua::LuaResult;
use mlua::{Lua, Table, Value};
use std::collections::{HashMap, HashSet};
use std::ffi::c_void;

/// Losses that the warning names. The rest are counted.
const MOST_NAMED: usize = 20;
/// Keys of a path that it shows, from the last.
const LONGEST_PATH: usize = 12;

/// Copies a table into another VM. Returns the copy, and a warning if anything was left behind.
pub fn copy(old: &Table, lua: &Lua) -> LuaResult<(Table, Option<String>)> {
    let mut copier = Copier { lua, nodes: Vec::new(), indices: HashMap::new(), losses: Vec::new(), adopted: None };
    copier.node(old, None)?;
    // The data goes first, so that a table which is also reached through a metatable is named by its keys.
    copier.fill_from(0)?;
    let (data_nodes, data_losses) = (copier.nodes.len(), copier.losses.len());
    let metatables = copier.copy_metatables()?;
    let is_whole = copier.wholeness();
    copier.losses.truncate(data_losses);
    for (owner, metatable) in metatables {
        // With part of a class for its metatable, a table would look as if it needed none set again.
        if is_whole[metatable] {
            copier.nodes[owner].new.set_metatable(Some(copier.nodes[metatable].new.clone()))?;
        } else if owner < data_nodes {
            copier.losses.push((owner, Loss::Metatable));
        }
    }
    Ok((copier.nodes[0].new.clone(), copier.warning()))
}

/// Makes the data in `state` equal to that in `old`, in place, so that a script's own references to its tables still hold.
/// Values that could not have been copied, such as functions, stay.
pub fn overwrite(state: &Table, old: &Table, lua: &Lua) -> LuaResult<()> {
    let root = Node { old: old.clone(), new: state.clone(), parent: None, holders: Vec::new() };
    let indices = HashMap::from([(old.to_pointer(), 0)]);
    let adopted = Some(HashSet::from([state.to_pointer()]));
    Copier { lua, nodes: vec![root], indices, losses: Vec::new(), adopted }.fill_from(0)
}

/// One table. They are walked as a list, in place of recursion, so that depth is no danger.
struct Node {
    old: Table,
    new: Table,
    /// The node and key by which it was first reached.
    parent: Option<(usize, Value)>,
    /// Every node that refers to it.
    holders: Vec<usize>,
}

enum Loss {
    Value { key: Value, value: Value },
    Key(Value),
    Metatable,
}

struct Copier<'a> {
    lua: &'a Lua,
    nodes: Vec<Node>,
    /// Each node's index, by the address of its old table.
    indices: HashMap<*const c_void, usize>,
    /// What could not be copied, each with the node that has lost it.
    losses: Vec<(usize, Loss)>,
    /// When overwriting, the addresses of the existing tables that have been taken as copies.
    adopted: Option<HashSet<*const c_void>>,
}

impl Copier<'_> {
    fn node(&mut self, old: &Table, parent: Option<(usize, Value)>) -> LuaResult<usize> {
        let holder = parent.as_ref().map(|(holder, _)| *holder);
        let index = *self.indices.entry(old.to_pointer()).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            let new = self.table_for(parent.as_ref())?;
            self.nodes.push(Node { old: old.clone(), new, parent, holders: Vec::new() });
        }
        self.nodes[index].holders.extend(holder);
        Ok(index)
    }

    /// The table to copy into: when overwriting, the one that is under the same key already, and otherwise a new one.
    fn table_for(&mut self, parent: Option<&(usize, Value)>) -> LuaResult<Table> {
        if self.adopted.is_some()
            && let Some((holder, key)) = parent
            && !key.is_table()
            && let Some(key) = self.value(key, *holder, &Value::Nil)?
            && let Value::Table(existing) = self.nodes[*holder].new.raw_get(key)?
            && self.adopted.as_mut().is_some_and(|adopted| adopted.insert(existing.to_pointer()))
        {
            return Ok(existing);
        }
        Ok(self.lua.create_table()?)
    }

    /// Fills the nodes from `first` on, with those that they lead to.
    fn fill_from(&mut self, first: usize) -> LuaResult<()> {
        let mut index = first;
        while index < self.nodes.len() {
            let mut entries = Vec::new();
            for (key, value) in sorted_pairs(&self.nodes[index].old)? {
                let Some(new_key) = self.value(&key, index, &Value::Nil)? else {
                    self.losses.push((index, Loss::Key(key)));
                    continue;
                };
                match self.value(&value, index, &key)? {
                    Some(new_value) => entries.push((new_key, new_value)),
                    None => self.losses.push((index, Loss::Value { key, value })),
                }
            }
            let table = &self.nodes[index].new;
            if self.adopted.is_some() {
                for (key, _) in sorted_pairs(table)?.into_iter().filter(|(key, value)| is_data(key) && is_data(value)) {
                    table.raw_set(key, Value::Nil)?;
                }
            }
            for (key, value) in entries {
                table.raw_set(key, value)?;
            }
            index += 1;
        }
        Ok(())
    }

    /// The copy of a value, or None for what belongs to the old VM or the old scene.
    fn value(&mut self, old: &Value, holder: usize, key: &Value) -> LuaResult<Option<Value>> {
        Ok(match old {
            Value::Boolean(_) | Value::Integer(_) | Value::Number(_) => Some(old.clone()),
            Value::String(text) => Some(Value::String(self.lua.create_string(text.as_bytes())?)),
            Value::Table(table) => {
                let index = self.node(table, Some((holder, key.clone())))?;
                Some(Value::Table(self.nodes[index].new.clone()))
            }
            _ if let Some(vector) = Vector::of_value(old) => Some(self.lua.pack(vector)?),
            _ if let Some(rotation) = Rotation::of_value(old) => Some(self.lua.pack(rotation)?),
            _ => None,
        })
    }

    /// Returns each node that has a metatable, with the metatable's node. None is set yet.
    fn copy_metatables(&mut self) -> LuaResult<Vec<(usize, usize)>> {
        let (mut metatables, mut owner) = (Vec::new(), 0);
        while owner < self.nodes.len() {
            if let Some(old) = self.nodes[owner].old.metatable() {
                let filled = self.nodes.len();
                let metatable = self.node(&old, Some((owner, Value::Nil)))?;
                self.fill_from(filled)?;
                // The sandbox allows no finalizer, and setting this metatable anew would start one.
                if !old.raw_get::<Value>("__gc")?.is_nil() {
                    self.losses.push((metatable, Loss::Metatable));
                }
                metatables.push((owner, metatable));
            }
            owner += 1;
        }
        Ok(metatables)
    }

    /// Finds, for each node, whether it and all that it leads to were copied with no loss.
    fn wholeness(&self) -> Vec<bool> {
        let mut is_whole = vec![true; self.nodes.len()];
        let mut damaged: Vec<usize> = self.losses.iter().map(|(node, _)| *node).collect();
        while let Some(node) = damaged.pop() {
            if std::mem::take(&mut is_whole[node]) {
                damaged.extend(&self.nodes[node].holders);
            }
        }
        is_whole
    }

    fn warning(&self) -> Option<String> {
        let name = |(node, loss): &(usize, Loss)| match loss {
            Loss::Value { key, value } => format!("{}{} ({})", self.path(*node), step(key), describe(value)),
            Loss::Key(key) => format!("a key of {} ({})", self.path(*node), describe(key)),
            Loss::Metatable => format!("the metatable of {}", self.path(*node)),
        };
        let mut names: Vec<String> = self.losses.iter().take(MOST_NAMED).map(name).collect();
        if self.losses.len() > MOST_NAMED {
            names.push(format!("and {} more", self.losses.len() - MOST_NAMED));
        }
        (!names.is_empty()).then(|| {
            format!(
                "a reload keeps only data in mr.state, and dropped {}; set them again as the script loads",
                names.join(", ")
            )
        })
    }

    /// Spells the way to a node, as in `mr.state.enemies[2]`.
    fn path(&self, node: usize) -> String {
        let parents =
            std::iter::successors(self.nodes[node].parent.as_ref(), |(node, _)| self.nodes[*node].parent.as_ref());
        let mut steps: Vec<String> = parents.take(LONGEST_PATH + 1).map(|(_, key)| step(key)).collect();
        if let Some(cut) = steps.get_mut(LONGEST_PATH) {
            *cut = "…".into();
        }
        steps.push("mr.state".into());
        steps.into_iter().rev().collect()
    }
}

/// Whether a value can be copied to another VM.
fn is_data(value: &Value) -> bool {
    match value {
        Value::UserData(_) => Vector::of_value(value).is_some() || Rotation::of_value(value).is_some(),
        other => matches!(
            other,
            Value::Boolean(_) | Value::Integer(_) | Value::Number(_) | Value::String(_) | Value::Table(_)
        ),
    }
}

/// How Lua indexes a table by `key`. Nil stands for a table that is itself a key.
fn step(key: &Value) -> String {
    let is_name = |text: &str| {
        text.starts_with(|first: char| !first.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    match key {
        Value::Nil => "'s key".into(),
        Value::String(text) if is_name(&text.to_string_lossy()) => format!(".{}", text.to_string_lossy()),
        _ => format!("[{}]", describe(key)),
    }
}

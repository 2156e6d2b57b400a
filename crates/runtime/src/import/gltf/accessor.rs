//! Reads glTF accessors as typed arrays, sparse ones included. Every range is checked before anything is allocated for
//! it.

use super::ModelFiles;
use super::buffers::Buffers;
use super::compression::{unpack_draco, unpack_meshopt};
use super::schema::{Accessor, Document, Sparse, SparseList, entry};
use moonrig_core::error::{Error, Result, bail};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// Which elements of an accessor to read: those at these ascending indices, or else all of them.
pub type Subset<'a> = Option<&'a [u32]>;
/// The elements that a sparse accessor replaces, ascending, each with the index of its value.
type SparseIndex = Rc<[(u32, u32)]>;

/// The document with its buffers loaded and decompressed.
pub struct Data<'a> {
    pub document: &'a Document,
    buffers: Buffers<'a>,
    /// The sparse index of each accessor read so far, since many primitives may each read a little of one.
    sparse_indices: RefCell<HashMap<usize, SparseIndex>>,
}

impl<'a> Data<'a> {
    pub fn load(document: &'a mut Document, binary: Option<&'a [u8]>, files: &mut ModelFiles) -> Result<Self> {
        let mut buffers = Buffers::load(document, binary, files)?;
        unpack_meshopt(&mut document.buffer_views, &mut buffers)?;
        unpack_draco(document, &mut buffers)?;
        Ok(Self { document, buffers, sparse_indices: RefCell::default() })
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        self.buffers.view(&self.document.buffer_views, index)
    }

    /// Counts numbers about to be allocated against what the file may unpack to.
    pub fn spend(&self, numbers: usize) -> Result<()> {
        self.buffers.budget.spend(numbers)
    }

    pub fn accessor(&self, index: usize) -> Result<&'a Accessor> {
        entry(&self.document.accessors, index, "accessor")
    }

    /// The quantisation step of a normalised integer accessor, or 0 for any other.
    pub fn rounding_step(&self, index: usize) -> Result<f32> {
        let accessor = self.accessor(index)?;
        Ok(match Component::of(accessor.component_type) {
            Ok(Component::F32) | Err(_) => 0.0,
            Ok(_) if !accessor.normalized => 0.0,
            Ok(component) => component.float(&1u32.to_le_bytes(), true),
        })
    }

    /// Reads elements of `N` floats, which may be NaN or infinite.
    pub fn floats<const N: usize>(&self, index: usize, subset: Subset) -> Result<Vec<[f32; N]>> {
        let normalized = self.accessor(index)?.normalized;
        self.dense(index, subset, |component, bytes| component.float(bytes, normalized))
    }

    /// Reads elements of `N` floats that are always normalised, whether or not the file says so.
    pub fn fractions<const N: usize>(&self, index: usize, subset: Subset) -> Result<Vec<[f32; N]>> {
        self.dense(index, subset, |component, bytes| component.float(bytes, true))
    }

    /// Reads all the elements, and refuses a number that is not finite.
    pub fn finite<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>> {
        self.finite_subset(index, None)
    }

    pub fn finite_subset<const N: usize>(&self, index: usize, subset: Subset) -> Result<Vec<[f32; N]>> {
        let elements = self.floats(index, subset)?;
        let Some(at) = elements.iter().position(|element| element.iter().any(|number| !number.is_finite())) else {
            return Ok(elements);
        };
        bail!("accessor {index}: element {} is not a finite number", subset.map_or(at, |slots| slots[at] as usize))
    }

    pub fn integers<const N: usize>(&self, index: usize, subset: Subset) -> Result<Vec<[u32; N]>> {
        self.dense(index, subset, Component::integer)
    }

    /// Reads the elements that are not zero, with their indices in the subset. A purely sparse accessor is never
    /// unpacked.
    pub fn non_zero<const N: usize>(&self, index: usize, subset: Subset) -> Result<Vec<(usize, [f32; N])>> {
        let accessor = self.accessor(index)?;
        let mut elements = match accessor.buffer_view {
            Some(_) => self.floats(index, subset)?.into_iter().enumerate().collect(),
            None => self
                .replacements(index, subset, |component, bytes| component.float(bytes, accessor.normalized))
                .map_err(|error| error.context(format!("accessor {index}")))?,
        };
        elements.retain(|(_, element)| *element != [0.0; N]);
        Ok(elements)
    }

    /// Reads the elements, with any sparse replacements applied.
    fn dense<T: Copy + Default, const N: usize>(
        &self,
        index: usize,
        subset: Subset,
        number: impl Number<T>,
    ) -> Result<Vec<[T; N]>> {
        let accessor = self.accessor(index)?;
        let read = || {
            let component = component_of::<N>(accessor)?;
            let mut elements = match accessor.buffer_view {
                Some(view) => {
                    let array = Array { view, offset: accessor.byte_offset, count: accessor.count, component };
                    self.elements(array, subset, number)?
                }
                None => {
                    let count = subset.map_or(accessor.count, <[u32]>::len);
                    self.spend(count.saturating_mul(N))?;
                    vec![[T::default(); N]; count]
                }
            };
            for (slot, element) in self.replacements(index, subset, number)? {
                elements[slot] = element;
            }
            Ok(elements)
        };
        read().map_err(|error: Error| error.context(format!("accessor {index}")))
    }

    /// Reads the elements that a sparse accessor replaces, with their indices in the subset.
    fn replacements<T, const N: usize>(
        &self,
        index: usize,
        subset: Subset,
        number: impl Number<T>,
    ) -> Result<Vec<(usize, [T; N])>> {
        let accessor = self.accessor(index)?;
        let component = component_of::<N>(accessor)?;
        let Some(sparse) = &accessor.sparse else { return Ok(Vec::new()) };
        let replaced = self.sparse_index(index, sparse)?;
        let (slots, values): (Vec<usize>, Vec<u32>) = match subset {
            None => replaced.iter().map(|&(slot, value)| (slot as usize, value)).unzip(),
            Some(subset) => {
                // The search takes time even where it finds nothing.
                self.spend(subset.len().min(replaced.len()))?;
                intersection(subset, &replaced).into_iter().unzip()
            }
        };
        let SparseList { buffer_view, byte_offset, .. } = sparse.values;
        let array = Array { view: buffer_view, offset: byte_offset, count: sparse.count, component };
        Ok(slots.into_iter().zip(self.elements(array, Some(&values), number)?).collect())
    }

    fn sparse_index(&self, index: usize, sparse: &Sparse) -> Result<SparseIndex> {
        if let Some(known) = self.sparse_indices.borrow().get(&index) {
            return Ok(known.clone());
        }
        let SparseList { buffer_view, byte_offset, component_type } = sparse.indices;
        let component = Component::of(component_type)?;
        let array = Array { view: buffer_view, offset: byte_offset, count: sparse.count, component };
        let slots = self.elements::<_, 1>(array, None, Component::integer)?.into_flattened();
        let count = self.accessor(index)?.count;
        if let Some(slot) = slots.iter().find(|slot| **slot as usize >= count) {
            bail!("it replaces element {slot}, but has only {count}");
        }
        let mut replaced: Vec<(u32, u32)> = slots.into_iter().zip(0..).collect();
        replaced.sort_unstable();
        Ok(self.sparse_indices.borrow_mut().entry(index).or_insert(replaced.into()).clone())
    }

    /// Reads elements from a buffer view. Every index in `subset` must be below the array's count.
    fn elements<T, const N: usize>(&self, array: Array, subset: Subset, number: impl Number<T>) -> Result<Vec<[T; N]>> {
        let Array { view, offset, count, component } = array;
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let size = component.size();
        let stride = self.document.buffer_views[view].byte_stride.filter(|stride| *stride > 0).unwrap_or(size * N);
        if stride < size * N {
            bail!("its elements take {} bytes, but the stride of buffer view {view} is {stride}", size * N);
        }
        if count > 0 && (count - 1).saturating_mul(stride).saturating_add(size * N) > bytes.len() {
            bail!("its {count} elements run past the end of buffer view {view}");
        }
        self.spend(subset.map_or(count, <[u32]>::len) * N)?;
        let element = |slot: usize| std::array::from_fn(|at| number(component, &bytes[slot * stride + at * size..]));
        Ok(match subset {
            Some(slots) => slots.iter().map(|&slot| element(slot as usize)).collect(),
            None => (0..count).map(element).collect(),
        })
    }
}

/// Where an array of elements lies in a buffer view.
#[derive(Clone, Copy)]
struct Array {
    view: usize,
    /// The array's start, in bytes into the view.
    offset: usize,
    count: usize,
    component: Component,
}

/// Finds the elements in both lists, and returns each one's index in `subset` and the index of its value. It walks the
/// shorter list.
fn intersection(subset: &[u32], replaced: &[(u32, u32)]) -> Vec<(usize, u32)> {
    if replaced.len() < subset.len() {
        return replaced.iter().filter_map(|(slot, value)| Some((subset.binary_search(slot).ok()?, *value))).collect();
    }
    let value_of = |slot: &u32| Some(replaced[replaced.binary_search_by_key(slot, |(other, _)| *other).ok()?].1);
    subset.iter().enumerate().filter_map(|(at, slot)| Some((at, value_of(slot)?))).collect()
}

/// Reads the number that some bytes start with.
trait Number<T>: Fn(Component, &[u8]) -> T + Copy {}
impl<T, F: Fn(Component, &[u8]) -> T + Copy> Number<T> for F {}

fn component_of<const N: usize>(accessor: &Accessor) -> Result<Component> {
    let wanted = match N {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    };
    if accessor.shape != wanted {
        bail!("its type is {}, where {wanted} is needed", accessor.shape);
    }
    Component::of(accessor.component_type)
}

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => bail!("{code} is not a component type"),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let (value, full) = match self {
            Self::F32 => return f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
            Self::I8 => (f32::from(bytes[0].cast_signed()), 127.0),
            Self::I16 => (f32::from(i16::from_le_bytes([bytes[0], bytes[1]])), 32767.0),
            Self::U8 => (self.integer(bytes) as f32, 255.0),
            Self::U16 => (self.integer(bytes) as f32, 65535.0),
            Self::U32 => (self.integer(bytes) as f32, u32::MAX as f32),
        };
        if normalized { (value / full).max(-1.0) } else { value }
    }

    fn integer(self, bytes: &[u8]) -> u32 {
        match self {
            Self::I8 | Self::U8 => bytes[0].into(),
            Self::I16 | Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
            Self::F32 => self.float(bytes, false) as u32,
        }
    }
}

//! Compact serde forms for the long lists of numbers that a pack stores. Every supported processor is little-endian.

use bytemuck::Pod;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use serde_bytes::ByteBuf;

/// Writes a list of plain numbers as its bytes.
pub fn serialize<T: Pod, S: Serializer>(list: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(list))
}

/// Reads what [`serialize`] wrote.
pub fn deserialize<'de, T, List, D>(deserializer: D) -> Result<List, D::Error>
where
    T: Pod,
    List: From<Vec<T>> + AsRef<[T]>,
    D: Deserializer<'de>,
{
    let bytes = ByteBuf::deserialize(deserializer)?;
    if bytes.len() % size_of::<T>() != 0 {
        return Err(D::Error::custom("a list of numbers is cut short"));
    }
    Ok(bytemuck::pod_collect_to_vec(&bytes).into())
}

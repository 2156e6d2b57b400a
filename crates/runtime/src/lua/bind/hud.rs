//! `mr.hud`: text in a corner of the picture.

use super::Call;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use mlua::Value;
use moonrig_core::scene::{Corner, HudRow};

/// The most cells in one corner.
const MAX_CELLS: usize = 200;
/// The most bytes of text in one corner.
const MAX_BYTES: usize = 4000;

pub(super) fn hud(call: &Call) -> LuaResult<Value> {
    let text = call.arg(0, "the text");
    let corner = call.arg(1, "the corner").given();
    let corner = corner.map_or(Ok(Corner::TopLeft), |corner| corner.choice("corner", Corner::NAMES))?;
    let rows = if text.is_false() { Vec::new() } else { rows(&text)? };
    call.context.scene.borrow_mut().hud.set(corner, rows);
    Ok(Value::Nil)
}

fn rows(text: &Arg) -> LuaResult<Vec<HudRow>> {
    if !(text.value.is_string() || text.value.is_table() || text.value.is_integer() || text.value.is_number()) {
        return text.must_be("a string, a list of rows, or false");
    }
    let mut rows = Vec::new();
    let (mut cells, mut bytes) = (0, 0);
    for written in text.one_or_list()? {
        let mut row = HudRow::new();
        let written = written.one_or_list()?;
        cells += written.len().max(1);
        for cell in written {
            let cell =
                if cell.value.is_integer() || cell.value.is_number() { cell.value.to_string()? } else { cell.text()? };
            bytes += cell.len();
            if bytes > MAX_BYTES {
                return text.refuse(format_args!("a corner shows at most {MAX_BYTES} bytes of text"));
            }
            row.push(cell);
        }
        if cells > MAX_CELLS {
            return text.refuse(format_args!("a corner shows at most {MAX_CELLS} strings"));
        }
        rows.push(row);
    }
    Ok(rows)
}

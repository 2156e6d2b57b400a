//! Tests of what the library leaves out, and of what it makes the same on every run.

use mlua::Table;

use super::*;

#[test]
fn nothing_reaches_the_system_or_loads_bytecode() {
    let sandbox = sandbox();
    let reachable = "return io or os or debug or package or require or dofile or loadfile or string.dump or ('').dump";
    assert_eq!(run_in(&sandbox, reachable), Ok(Value::Nil));

    let bytecode = Lua::new().load("return 1").into_function().unwrap().dump(false);
    sandbox.lua().globals().set("bytecode", sandbox.lua().create_string(&bytecode).unwrap()).unwrap();
    let refusal: String = run_in(&sandbox, "return select(2, load(bytecode, 'b', 'b'))").unwrap();
    assert!(refusal.contains("attempt to load a binary chunk"), "{refusal}");
    let refusal = run_in::<()>(&sandbox, bytecode).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "a.lua: this is compiled Lua, or starts with a terminal's escape code; scripts must be source text"
    );
}

#[test]
fn pairs_next_and_sorted_pairs_share_one_order() {
    let sandbox = sandbox();
    let source = "local t = { [{ name = 'q' }] = 11, [true] = 9, b = 7, [0.5] = 4, [10] = 3, [{ name = 'p' }] = 10,
            [false] = 8, a = 6, B = 5, [-1] = 1, [2] = 2 }
        local by_pairs, by_next = {}, {}
        for _, v in pairs(t) do table.insert(by_pairs, v) end
        for _, v in next, t do table.insert(by_next, v) end
        return t, by_pairs, by_next";
    let (table, by_pairs, by_next): (Table, Vec<i64>, Vec<i64>) = run_in(&sandbox, source).unwrap();
    let by_host = sorted_pairs(&table).unwrap().iter().map(|(_, value)| value.as_i64().unwrap()).collect();
    for order in [by_pairs, by_next, by_host] {
        assert_eq!(order, Vec::from_iter(1..=11));
    }
}

#[test]
fn keys_have_one_order_whether_or_not_an_object_is_among_them() {
    let source = "local t = { [true] = 0, [false] = 0, [math.mininteger] = 0, [math.huge] = 0, [''] = 0, ['\\0'] = 0 }
        for _ = 1, 300 do
          t[math.random(-99, 99)], t[math.random() - 0.5] = 0, 0
          t[string.char(math.random(0, 255)):rep(math.random(60))] = 0
        end
        local function keys() local list = {} for key in pairs(t) do list[#list + 1] = key end return list end
        local plain = keys()
        t[{}] = 0
        local mixed = keys()
        for index, key in ipairs(plain) do assert(mixed[index] == key) end
        return #mixed - #plain";
    assert_eq!(run_in(&sandbox(), source), Ok(1));
}

#[test]
fn traversals_survive_removal_and_nesting() {
    for over in ["pairs(t)", "next, t"] {
        let source = format!(
            "local t, seen = {{ a = 1, b = 2, c = 3, d = 4, [false] = 5 }}, ''
            for k in {over} do
              t[k], t.c, seen = nil, nil, seen .. tostring(k) .. '('
              for inner in {over} do seen = seen .. tostring(inner):sub(1, 1) end
            end
            return seen"
        );
        assert_eq!(text(source), "a(bdfb(dfd(ffalse(");
        let large = format!(
            "local t = {{}} for i = 1, 1e4 do t['k' .. i] = i end for k in {over} do t[k] = nil end return next(t)"
        );
        assert_eq!(run_in(&sandbox(), large), Ok(Value::Nil), "a quadratic traversal runs out of time");
    }
    assert_eq!(
        text("for _, v in pairs(setmetatable({}, { __pairs = function() return next, { 'x' } end })) do return v end"),
        "x"
    );
}

#[test]
fn sort_is_stable() {
    let source = "local t = {}
        for i = 1, 777 do t[i] = { key = math.random(9), place = i } end
        table.sort(t, function(a, b) return a.key < b.key end)
        for i = 1, #t do t[i] = t[i].key * 1000 + t[i].place end
        return t";
    let sorted: Vec<i64> = run_in(&sandbox(), source).unwrap();
    assert!(sorted.len() == 777 && sorted.is_sorted_by(|a, b| a < b));
}

#[test]
fn random_numbers_follow_the_seed() {
    let source = "local first = math.random(0) math.randomseed() return first, math.random(0)";
    let draw = |seed| run_in::<(i64, i64)>(&Sandbox::new(seed).unwrap(), source).unwrap();
    assert_eq!(draw(7), (draw(7).0, draw(7).0));
    assert_ne!(draw(7), draw(u64::MAX));
}

#[test]
fn no_address_is_printed() {
    let source = "local t = {} return tostring(t) .. ('|%d%%|%s|%p|%p'):format(5, next, t, nil)";
    assert_eq!(text(source), "table: 0x00000001|5%|function: 0x00000002|0x00000001|(null)");
}

//! Compares the replaced functions with stock Lua's: results and messages must match.

use fastrand::Rng;
use mlua::{Function, IntoLuaMulti};

use super::*;

const PRELUDE: &str = "local function show(ok, ...)
      local shown = table.pack(...)
      for i = 1, shown.n do shown[i] = type(shown[i]) .. ' ' .. tostring(shown[i]) end
      return tostring(ok) .. ' ' .. table.concat(shown, ', '):gsub('a.lua:%d+: ', '')
    end";

/// One function body, compiled in both VMs.
struct Twins {
    sandbox: Sandbox,
    ours: Function,
    theirs: Function,
    _stock: Lua,
}

impl Twins {
    fn new(body: &str) -> Self {
        let source = format!("{PRELUDE} return show(pcall(function(...) {body} end, ...))");
        let (sandbox, stock) = (sandbox(), Lua::new());
        let ours = compile(sandbox.lua(), "a.lua", source.as_bytes(), None).unwrap();
        Self { sandbox, ours, theirs: stock.load(source).set_name("@a.lua").into_function().unwrap(), _stock: stock }
    }

    fn assert_agree(&self, arguments: impl IntoLuaMulti + Copy + std::fmt::Debug) {
        let ours: String = self.sandbox.run(|| Ok(self.ours.call(arguments)?)).unwrap();
        assert_eq!(ours, self.theirs.call::<String>(arguments).unwrap(), "{arguments:?}");
    }
}

fn jumble(rng: &mut Rng, pieces: &str, most: usize) -> String {
    let pieces: Vec<&str> = pieces.split('|').collect();
    (0..rng.usize(..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

#[test]
fn patterns_match_as_in_stock_lua() {
    let calls = [
        "return s:find(p, n)",
        "return s:find(p, n, true)",
        "return s:match(p, n)",
        "return s:gsub(p, r)",
        "return s:gsub(p, r, n)",
        "return s:gsub(p, { a = 1.5, b = false, [2] = 'two', ab = {} })",
        "return s:gsub(p, function(a, b) return b or a end)",
        "local all = '' for a, b in s:gmatch(p, n) do all = all .. a .. '/' .. tostring(b) .. ';' end return all",
    ];
    let twins = calls.map(|call| Twins::new(&format!("local s, p, r, n = ... {call}")));
    let pieces = "a|a|b|.|.|*|+|-|?|(|)|()|(.)|(a*)|(.-)|^|$|%|%a|%S|%d|%p|%z|%0|%1|%2|%b()|%baa|%b|%f|%f[%w]|%f[^a]\
        |[|]|[^|[ab]|[^a]|[a-c]|[]]|[%]-]|[a-]|[a-%%]|\0";
    let mut rng = Rng::with_seed(5);
    for _ in 0..2500 {
        let text = jumble(&mut rng, "a|a|a|b|b|c|1| |(|)|]|-|^|%|\0|\x0B", 8);
        let (pattern, replacement) = (jumble(&mut rng, pieces, 4), jumble(&mut rng, "x|x|%0|%1|%1|%2|%%|%", 2));
        let number = rng.bool().then(|| rng.i64(-10..10));
        for twin in &twins {
            twin.assert_agree((&*text, &*pattern, &*replacement, number));
        }
    }
}

#[test]
fn tables_change_as_in_stock_lua_across_batches() {
    let calls = [
        "table.move(t, a, b, c)",
        "table.insert(t, a, 0)",
        "t[1] = table.remove(t, a)",
        "t = { #table.concat(t, '--', a, b) }",
        "t = { table.unpack(t, a, b) }",
        "table.sort(t, function(x, y) return x > y end)",
    ];
    let mut rng = Rng::with_seed(6);
    for call in calls {
        let twins = Twins::new(&format!(
            "local n, a, b, c = ... local t, hash = {{}}, 0 for i = 1, n do t[i] = i end
            {call} for i = -1, 6000 do hash = hash * 31 + (t[i] or -1) end return hash"
        ));
        for _ in 0..30 {
            let mut edge = || 1024 * rng.i64(0..3) + rng.i64(-1..3);
            twins.assert_agree((edge(), edge(), edge(), edge()));
        }
    }
}

#[test]
fn odd_arguments_are_handled_as_in_stock_lua() {
    let twins = Twins::new("return load(..., '@a.lua')()");
    for source in [
        "return string.find()",
        "return ('x'):find({})",
        "return string.match('x', 'x', 1.5)",
        "return string.find(123, 2, '1')",
        "return string.find('x', '', math.mininteger)",
        "return string.gsub('x', 'x', true)",
        "return string.gsub('x', 'x', 7)",
        "return string.gmatch(nil)",
        "return ('a'):rep(199):match(('a?'):rep(199))",
        "return ('a'):rep(200):match(('a?'):rep(200))",
        "return ('a'):match(('()'):rep(33))",
        "return ('ab'):rep(3, '-'), ('ab'):rep(0, '-'), ('ab'):rep(-1), (''):rep(2, '-')",
        "return string.rep('x')",
        "return #string.rep(12, '2000', 3)",
        "return string.format('%%p %5d%%', 1)",
        "return string.format(7)",
        "return string.format()",
        "return table.remove({ 1, 2, 3 }, 2), table.remove({})",
        "return coroutine.resume(1)",
        "return coroutine.close(coroutine.running())",
        "return string.format('%d', {})",
        "return table.insert({}, 1, 2, 3)",
        "return table.insert(nil, 1)",
        "return table.concat({ 1, {} })",
        "return table.concat(nil)",
        "return table.move({}, 1, math.maxinteger, 2)",
        "return table.move({}, -1, math.maxinteger, 2)",
        "return table.unpack({ 1, 2 }, 0)",
        "return table.sort({ 1, 2 }, 3)",
        "return tostring()",
        "return next({})",
        "return setmetatable({})",
        "return xpcall(error, 1)",
        "return load('return x', 'n', 't', { x = 4 })()",
        "return load('x x')",
        "return load((' '):rep(4090) .. 'return 12345')()",
        "return load(('return 5'):gmatch('.'))()",
        "local f = coroutine.wrap(type) f(1) return f()",
    ] {
        twins.assert_agree(source);
    }
}

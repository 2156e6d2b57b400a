//! Every failure names the user's file and line, and a cause of one line.

use super::*;

#[test]
fn failures_name_file_line_and_cause() {
    let cases = [
        ("x = = 1", "a.lua:2: unexpected symbol near '='"),
        ("return nothing.x", "a.lua:2: attempt to index a nil value (global 'nothing')"),
        ("error('x', 0)", "a.lua:2: x"),
        ("error('one\\n  two')", "a.lua:2: one two"),
        ("error({})", "a.lua:2: an error was raised with a table in place of a message"),
        ("error(setmetatable({}, { __tostring = function() return 'mine' end }))", "a.lua:2: mine"),
        ("error(nil)", "a.lua:2: an error was raised with no message"),
        ("local function f() return 1 + f() end f()", "a.lua:2: stack overflow"),
        ("fail()", "a.lua:2: unknown clip"),
        ("return fail()", "a.lua:2: unknown clip"),
        ("fail_in_file()", "hero.glb: truncated"),
        ("module('\\n\\nfail()')", "module.lua:3: unknown clip"),
        ("module('\\n\\n)')", "module.lua:3: unexpected symbol near ')'"),
        ("module({})", "a.lua:2: bad argument #1: expected String, got table (expected string or number)"),
        ("local _, e = pcall(function() fail() end)\nerror(e)", "a.lua:2: unknown clip"),
        ("coroutine.wrap(function()\nfail() end)()", "a.lua:3: unknown clip"),
        ("table.sort { 1, {} }", "a.lua:2: attempt to compare table with number"),
        ("for _ in pairs(nil) do end", "a.lua:2: bad argument #1 to 'pairs' (table expected, got nil)"),
        ("os.clock()", "a.lua:2: 'os' is not available: scripts cannot reach the system; for a clock, use mr.time()"),
        ("dofile('x')", "a.lua:2: 'dofile' is not available: use require to load a Lua file"),
        ("string.dump(fail)", "a.lua:2: 'string.dump' is not available: scripts cannot make or load bytecode"),
        ("setmetatable({}, { __gc = 1 })", "a.lua:2: '__gc' is not available: use a <close> variable to clean up"),
    ];
    for (source, expected) in cases {
        let source = format!("\n{source}");
        assert_eq!(run_in::<()>(&sandbox(), &source).unwrap_err().to_string(), expected);
        assert_eq!(run_as_task(&sandbox(), &source).unwrap_err().to_string(), expected, "in a task");
    }
}

#[test]
fn recursion_through_the_host_leaves_its_stack_whole() {
    for call in ["('x'):gsub('.', f)", "module('f()')", "coroutine.wrap(f)()", "tostring(t)"] {
        let source = format!(
            "function f() local _ = ('a'):rep(190):find(('a?'):rep(190)); {call} end \
            t = setmetatable({{}}, {{ __tostring = function() return tostring(t) end }}) f()"
        );
        let error = run_in::<()>(&sandbox(), source).unwrap_err();
        assert!(error.message().ends_with("stack overflow") && error.line() == Some(1), "{call} gave {error}");
    }
}

#[test]
fn long_paths_are_kept_whole_and_apart() {
    let sandbox = sandbox();
    for folder in ["one", "two"] {
        let file = format!("C:/{folder}/{}hero.lua", "größer/".repeat(20));
        for source in ["\n)", "\nerror('x')", "\nerror({})", "\nfail()", "\nerror(here(), 0)", "\n('x'):rep(1e12)"] {
            let error = sandbox.run(|| Ok(compile(sandbox.lua(), &file, source.as_bytes(), None)?.call::<()>(())?));
            let error = error.unwrap_err();
            assert_eq!((error.file(), error.line()), (Some(&*file), Some(2)), "{source}");
        }
    }
}

#[test]
fn our_own_lua_is_never_blamed() {
    let sandbox = sandbox();
    let built_in = compile(sandbox.lua(), "=own", b"if ... then error('no') end return (here())", None).unwrap();
    sandbox.lua().globals().set("own", built_in).unwrap();
    assert_eq!(run_in::<String>(&sandbox, "\n\nreturn (own())").unwrap(), "a.lua:3");
    assert_eq!(run_in::<()>(&sandbox, "\n\nown(true)").unwrap_err().to_string(), "a.lua:3: no");
}

#[test]
fn pcall_yields_and_gives_a_string_for_a_bindings_error() {
    assert_eq!(text("return select(2, pcall(function() fail() end))"), "a.lua:1: unknown clip");
    assert_eq!(text("return select(2, xpcall(fail, type))"), "string");
    assert_eq!(text("return type(select(2, coroutine.resume(coroutine.create(fail))))"), "string");
    assert_eq!(text("return select(2, pcall(error, { 'kept' }))[1]"), "kept");
    let waits = "local task = coroutine.wrap(function() return select(2, pcall(coroutine.yield, 'a')) end)
        return task() .. task('b')";
    assert_eq!(text(waits), "ab");
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let clean = "-- café\nlocal s = [[é\n]]\nreturn s .. here()";
    let marked = format!("\u{FEFF}{clean}");
    let saved: [Vec<u8>; 7] = [
        marked.clone().into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace("-- café", "#!/usr/bin/env moonrig").into(),
        marked.replace("-- café", "#!lua").replace('\n', "\r\n").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.chars().map(|c| c as u8).collect(),
    ];
    for source in saved {
        assert_eq!(text(source), "é\na.lua:4");
    }
}

#[test]
fn a_task_passes_values_both_ways() {
    let sandbox = sandbox();
    let body = compile(sandbox.lua(), "a.lua", b"return 2 * coroutine.yield(... + 1)", None).unwrap();
    let task = sandbox.lua().create_thread(body).unwrap();
    assert_eq!([1, 5].map(|value| sandbox.run(|| Ok(resume(&task, value)?))), [Ok(2), Ok(10)]);
    assert!(task.is_finished());
}

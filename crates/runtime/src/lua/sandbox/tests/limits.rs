//! Tests of runaway and greedy scripts. Times allow for a noisy machine; with no guard these run for minutes or for
//! ever.

use std::time::{Duration, Instant};

use super::*;

const GENEROUS: Duration = Duration::from_secs(4);

/// Runs `source` on line 2, expects `limit` to stop it, and checks that the VM still works.
fn assert_stopped(source: &str, limit: &str, run: fn(&Sandbox, &str) -> Result<()>) {
    let sandbox = sandbox();
    let started = Instant::now();
    let error = run(&sandbox, &format!("\nlocal function spin() while true do end end {source}"));
    let error = error.expect_err(source).to_string();
    assert!(started.elapsed() < GENEROUS, "{source} took {:?}", started.elapsed());
    assert!(error.starts_with("a.lua:2: ") && error.contains(limit), "{source} gave {error}");
    assert_eq!(run_in::<i64>(&sandbox, "local n = 0 for i = 1, 100 do n = n + i end return n"), Ok(5050));
}

/// Expects each source to pass the time limit. They run two at a time, since each takes the whole budget.
fn assert_all_run_out_of_time(sources: &[&str]) {
    for pair in sources.chunks(2) {
        std::thread::scope(|scope| {
            for source in pair {
                scope.spawn(|| assert_stopped(source, "time limit of 0.5 s", |vm, source| run_in(vm, source)));
            }
        });
    }
}

#[test]
fn a_stop_cannot_be_swallowed() {
    assert_all_run_out_of_time(&[
        "while true do pcall(spin) end",
        "while true do xpcall(spin, spin) end",
        "return xpcall(error, spin)",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "coroutine.wrap(function() local _ <close> = setmetatable({}, { __close = spin }) spin() end)()",
        "local _ <close> = setmetatable({}, { __close = spin }) spin()",
        "while true do load(spin) end",
        "load('while true do end', '@b.lua')()",
        "table.sort({ 1, 2 }, spin)",
        "while true do pcall(string.gsub, 'x', '.', spin) end",
        "error(setmetatable({}, { __tostring = spin }))",
        "local f = coroutine.wrap(function() while true do coroutine.yield() end end) while true do f() end",
        "local co = coroutine.create(function() local _ <close> = setmetatable({}, { __close = spin }) coroutine.yield() end) coroutine.resume(co) coroutine.close(co)",
        "local function again() return again() end again()",
        "::again:: goto again",
    ]);
}

#[test]
fn long_work_in_the_library_is_stopped() {
    assert_all_run_out_of_time(&[
        "table.move({}, 1, 1e15, 2)",
        "table.insert(setmetatable({}, { __len = function() return 1e15 end }), 1, 0)",
        "table.remove(setmetatable({}, { __len = function() return 1e15 end }), 1)",
        "table.concat(setmetatable({}, { __index = table.concat }), '', 1, 1e15)",
        "local s = ('x'):rep(3e7) while true do local _ = s .. 'y' end",
        "local s = ('x'):rep(3e7) while true do s:upper() end",
        "local t = {} for i = 1, 1e5 do t[i] = {} end while true do collectgarbage() end",
        "local _ = ('a'):rep(1e7):find(('a'):rep(1e6) .. 'b', 1, true)",
        "local _ = ('a'):rep(60):match(('a*'):rep(30) .. 'b')",
        "for _ in ('('):rep(1e6):gmatch('%b()') do end",
        "local t = {} for i = 1, 1e5 do t[i] = {} end; ('x'):rep(1e5):gsub('', setmetatable({}, { __index = function() collectgarbage() end }))",
        "local t = {} for i = 1, 6e4 do t['k' .. i] = i end while true do pairs(t) end",
    ]);
    assert_eq!(text("return (''):rep(1e18)"), "");
    assert!(run_in::<()>(&sandbox(), "table.unpack({}, 1, 1e9)").unwrap_err().message().contains("too many results"));
}

#[test]
fn a_task_cannot_run_on_in_its_close_handler() {
    for ending in ["while true do end", "return nil + 1"] {
        let source = format!("local _ <close> = setmetatable({{}}, {{ __close = spin }}) {ending}");
        assert_stopped(&source, "time limit", run_as_task);
    }
}

#[test]
fn a_stopped_coroutine_runs_no_more_code() {
    let sandbox = sandbox();
    let source = "co = coroutine.create(function()
        local _ <close> = setmetatable({}, { __close = function() closed = true end })
        while true do end end) coroutine.resume(co)";
    assert_eq!(run_in::<()>(&sandbox, source).unwrap_err().line(), Some(3));
    assert_eq!(run_in(&sandbox, "return coroutine.close(co) or closed"), Ok(false));
}

#[test]
fn greedy_scripts_are_stopped_at_the_memory_limit() {
    for source in [
        "local _ = ('x'):rep(2e9)",
        "local s = ('x'):rep(1e8) s:upper()",
        "while true do pcall(string.rep, 'x', 2e9) end",
        "local s = ('x'):rep(1e6) s = table.concat({ s, s, s }, s) local _ = s:gsub('^.*', ('%0'):rep(60))",
        "local s = ('x'):rep(1e6) while true do s = s .. s .. s .. s .. s .. s .. s .. s end",
        "local s = ('x'):rep(1e6) pcall(function() while true do s = s .. s .. s .. s .. s .. s .. s end end)\nspin()",
    ] {
        // Touching this much memory can take a loaded machine past the time limit first.
        assert_stopped(source, "limit of", |vm, source| run_in(vm, source));
    }
    assert_stopped("local _ = ('x'):rep(2e9)", "memory limit of 256 MB", run_as_task);
}

#[test]
fn a_hoard_is_blamed_on_the_line_that_allocates() {
    for run in [|vm: &Sandbox, source: &str| run_in(vm, source), run_as_task] {
        let sandbox = sandbox();
        run_in::<()>(&sandbox, "hoard, piece = {}, ('x'):rep(1e7)").unwrap();
        let grow = "for _ = 1, 2 do\nlocal n = #hoard\nhoard[n + 1] = piece .. n\nn = 0 end";
        let error = (0..20).find_map(|_| run(&sandbox, grow).err()).unwrap();
        assert_eq!(error.to_string(), "a.lua:3: the script passed its memory limit of 256 MB");
        assert_eq!(run_in(&sandbox, "hoard = nil return #(piece .. piece)"), Ok(20_000_000));
    }
}

#[test]
fn host_work_is_free_but_a_loop_of_it_ends() {
    let sandbox = sandbox();
    let work = |lua: &Lua, seconds: f64| {
        let started = Instant::now();
        unmetered(lua, || while started.elapsed().as_secs_f64() < seconds {});
        Ok(())
    };
    sandbox.lua().globals().set("work", sandbox.lua().create_function(work).unwrap()).unwrap();
    assert_eq!(run_in(&sandbox, "work(1) for _ = 1, 1000 do end"), Ok(()));
    assert!(run_in::<()>(&sandbox, "while true do work(0) end").unwrap_err().message().contains("time limit"));
}

#[test]
fn nested_entries_share_one_budget() {
    let sandbox = sandbox();
    let started = Instant::now();
    let outer = sandbox.run(|| {
        while started.elapsed() < GENEROUS {
            run_in::<()>(&sandbox, "for _ = 1, 1000 do end")?;
        }
        Ok(())
    });
    assert!(outer.unwrap_err().message().contains("time limit"));
}

#[test]
fn the_hook_is_off_while_a_script_keeps_to_its_limits() {
    let sandbox = sandbox();
    run_in::<()>(&sandbox, "for _ = 1, 1e3 do local _ = { ('x'):rep(999) } end for _ = 1, 10 do end").unwrap();
    assert_eq!(hook::State::of(sandbox.lua()).mode(), hook::OFF);
}

#[test]
fn calls_nest_as_deep_as_the_limit_and_no_deeper() {
    let nest = |depth| {
        run_in::<i64>(
            &sandbox(),
            format!("local function f(n) return n > 0 and 1 + f(n - 1) or 0 end return f({depth})"),
        )
    };
    assert_eq!(nest(49_000), Ok(49_000));
    assert_eq!(nest(52_000).unwrap_err().to_string(), "a.lua:1: stack overflow");
}

/// This is also how scripts are stopped on the web.
#[test]
#[cfg(unix)]
#[allow(unsafe_code)]
fn a_thread_that_blocks_signals_is_stopped_by_a_hook_that_stays_on() {
    let work = || {
        // SAFETY: the set is filled before it is used, and only this thread's mask changes.
        unsafe {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, std::ptr::null_mut());
        }
        assert!(sandbox().alarm.is_none());
        assert_stopped("coroutine.wrap(spin)()", "time limit", run_as_task);
    };
    std::thread::spawn(work).join().unwrap();
}

local mr = require "moonrig"

mr.test("a cue is acted on in the tick that gives it, whatever the order of the tracks", function()
  local times = {}
  mr.cutscene("relay", {
    a = function(scene)
      scene:wait("second")
      times.a = mr.time()
      mr.task("started on a cue", function()
        times.task = mr.time()
      end)
      mr.wait()
      times.next = mr.time()
    end,
    b = function(scene)
      scene:wait("first")
      times.b = mr.time()
      scene:cue("second")
    end,
    c = function(scene)
      scene:at(0.5)
      scene:cue("first")
    end,
    d = function(scene)
      scene:wait("first")
      times.d = mr.time()
      mr.wait()
      times.later = mr.time()
    end,
  })
  mr.wait(1)
  mr.expect(times):equals { a = 0.5, b = 0.5, d = 0.5, task = 0.5, next = 31 / 60, later = 31 / 60 }
end)

mr.test("a cue from an event's handler is acted on in that tick", function()
  local hero = mr.character("hero", {})
  hero:layer("body", { clip = "walk" })
  local given, heard
  mr.cutscene("steps", {
    listener = function(scene)
      hero:on("footstep", function()
        given = given or mr.time()
        scene:cue("step")
      end)
      scene:at(2)
    end,
    camera = function(scene)
      scene:wait("step")
      heard = mr.time()
    end,
  })
  mr.wait_until(function()
    return given ~= nil
  end, 2)
  mr.expect(given):above(0)
  mr.expect(heard):equals(given)
end)

mr.test("tracks that cue each other without end leave the scene running", function()
  local count = 0
  local function rally(own, other)
    return function(scene)
      for round = 1, math.maxinteger do
        scene:cue(own .. round)
        scene:wait(other .. round)
        count = count + 1
      end
    end
  end
  mr.cutscene("rally", { a = rally("a", "b"), b = rally("b", "a") })
  mr.wait()
  local first = count
  mr.wait()
  mr.expect(count):above(first)
end)

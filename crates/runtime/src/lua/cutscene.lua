-- A cutscene is one task that starts a task for each track and waits for them all, so a save restarts them together.

---@type (fun(name: string, body: function): table), (fun(id: integer)), (fun(condition: function)), (fun(): number)
local start_track, wake, wait_until, time = ...

---@param name string
---@param tracks table<string, fun(scene: table)>
---@return function body
return function(name, tracks)
  return function()
    local began, given, awaited, handles = time(), {}, {}, {}
    local scene = {}

    -- True when every track that is left waits for a cue that none has given.
    local function is_stuck()
      for track, handle in pairs(handles) do
        if handle.playing and (awaited[track] == nil or given[awaited[track]]) then
          return false
        end
      end
      return true
    end

    ---@param self any
    ---@param value any
    ---@param kind string
    ---@param example string
    local function need(self, value, kind, example)
      if getmetatable(self) ~= scene or type(value) ~= kind then
        error("call it with a colon and a " .. kind .. ", as in scene:" .. example, 0)
      end
    end

    scene.__index = scene

    ---@param cue string
    function scene:cue(cue)
      need(self, cue, "string", 'cue("door")')
      given[cue] = true
      for track, awaited_cue in pairs(awaited) do
        if awaited_cue == cue then
          wake(handles[track].id)
        end
      end
    end

    ---@param cue string
    function scene:wait(cue)
      need(self, cue, "string", 'wait("door")')
      awaited[self.track] = cue
      wait_until(function()
        return given[cue] or is_stuck()
      end)
      awaited[self.track] = nil
      if not given[cue] then
        error(string.format("track '%s' waits for the cue '%s', which no track gives", self.track, cue), 0)
      end
    end

    ---@param seconds number
    function scene:at(seconds)
      need(self, seconds, "number", "at(2.5)")
      wait_until(function()
        return time() >= began + seconds - 1e-9
      end)
    end

    for track, body in pairs(tracks) do
      handles[track] = start_track(name .. "/" .. track, function()
        body(setmetatable({ track = track }, scene))
      end)
    end
    for _, handle in pairs(handles) do
      handle:wait()
    end
  end
end

-- The functions that wait. They yield, which is simplest in Lua.

---@type (fun(seconds: number?): integer), (fun(): number), (fun(handle: any, word: string): number?)
local ticks_to_wait, time, time_to_word = ...
local yield = coroutine.yield

---@param object any
---@param example string
local function need_object(object, example)
  if type(object) ~= "userdata" then
    error("call it with a colon, as in " .. example, 0)
  end
end

local prelude = {}

---@param seconds number?
function prelude.wait(seconds)
  yield(ticks_to_wait(seconds))
end

---@param condition fun(): any
---@param timeout number?
---@return boolean held
function prelude.wait_until(condition, timeout)
  if type(condition) ~= "function" then
    error("mr.wait_until takes a function, as in function() return hero.params.ready end", 0)
  end
  ticks_to_wait(timeout)
  local deadline = time() + (timeout or math.huge) - 1e-9
  while not condition() do
    if time() >= deadline then
      return false
    end
    yield(1)
  end
  return true
end

---@param handle any
---@return string? reason
function prelude.wait_for_handle(handle)
  need_object(handle, "handle:wait()")
  prelude.wait_until(function()
    return not handle.playing
  end)
  return handle.reason
end

---@param handle any
---@param word string
---@return boolean reached
function prelude.wait_for_word(handle, word)
  need_object(handle, 'line:wait_for("word")')
  local seconds = time_to_word(handle, word)
  return seconds ~= nil
    and not prelude.wait_until(function()
      return not handle.playing and handle.reason ~= "finished"
    end, seconds)
end

---@param character any
---@param layer string
function prelude.wait_for_layer(character, layer)
  need_object(character, "hero:wait(layer)")
  repeat
    prelude.wait()
  until not character:in_transition(layer)
end

return prelude

-- `mr.expect`, with the matchers that compare Lua values. Those that judge motion are in Rust.

---@type table, (fun(): integer?), (fun(id: integer?)), table, function, fun(name: string, choices: string[])
local mr, open_expectation, close_expectation, judges, other_state, unknown = ...
local wait_until, time = mr.wait_until, mr.time

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" then
    return string.format("%q", value)
  elseif value ~= value then
    return "NaN"
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif depth == 0 then
    return "{...}"
  end
  local parts = {}
  for key, item in pairs(value) do
    local prefix = key == #parts + 1 and "" or tostring(key) .. " = "
    parts[#parts + 1] = #parts == 40 and "..." or prefix .. show(item, depth - 1)
    if #parts > 40 then
      break
    end
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, item in pairs(a) do
    if not same(item, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

---@class moonrig.Expectation
---@field value any
---@field label string?
local Expectation = {}

---@param complaint string?
function Expectation:raise(complaint)
  if complaint then
    error((self.label and tostring(self.label) .. ": " or "") .. complaint, 0)
  end
end

---@param holds boolean
---@param wanted string
---@param found string?
function Expectation:check(holds, wanted, found)
  if not holds then
    self:raise(string.format("expected %s, got %s", wanted, found or show(self.value, 3)))
  end
end

---@class moonrig.Matchers: moonrig.Expectation
local matchers = {}

---@param expected any
function matchers:equals(expected)
  self:check(same(self.value, expected), show(expected, 3))
end

---@param other any
function matchers:differs(other)
  self:check(not same(self.value, other), "anything but " .. show(other, 3))
end

---@param expected number|userdata
---@param tolerance number?
function matchers:near(expected, tolerance)
  tolerance = tolerance or 1e-6
  local wanted = string.format("%s within %s", show(expected, 1), tolerance)
  self:check(type(self.value) == type(expected), wanted)
  local difference = self.value - expected
  self:check((type(difference) == "number" and math.abs(difference) or difference:length()) <= tolerance, wanted)
end

---@param limit number
function matchers:above(limit)
  self:check(type(self.value) == "number" and self.value > limit, "more than " .. show(limit, 1))
end

---@param limit number
function matchers:below(limit)
  self:check(type(self.value) == "number" and self.value < limit, "less than " .. show(limit, 1))
end

---@param part any
function matchers:contains(part)
  local found = type(self.value) == "string" and string.find(self.value, part, 1, true) ~= nil
  for _, item in pairs(type(self.value) == "table" and self.value or {}) do
    found = found or same(item, part)
  end
  self:check(found, "something that contains " .. show(part, 3))
end

---@param words string?
function matchers:fails(words)
  self:check(type(self.value) == "function", "a function")
  local worked, message = pcall(self.value)
  local wanted = words and "an error with " .. show(words, 1) or "an error"
  self:check(not worked, wanted, "none")
  self:check(string.find(tostring(message), words or "", 1, true) ~= nil, wanted, show(message, 1))
end

for name, judge in pairs(judges) do
  matchers[name] = function(self, ...)
    self:raise(judge(self.value, ...))
  end
end

---@param layer string
---@param state string
---@param seconds number
function matchers:reaches(layer, state, seconds)
  local found = other_state(self.value, layer, state, seconds)
  local reached = wait_until(function()
    found = other_state(self.value, layer, state, seconds)
    return not found
  end, seconds)
  if not reached then
    local words = "expected layer '%s' to reach '%s' within %s s, but it was in '%s' at %.3f s"
    self:raise(string.format(words, layer, state, seconds, found, time()))
  end
end

local names = {}
for name in pairs(matchers) do
  names[#names + 1] = name
end

local meta = {}

---@param expectation table
---@param key string
function meta.__index(expectation, key)
  if key == "value" or key == "label" or key == "id" then
    return nil
  end
  local method = matchers[key] or Expectation[key] or unknown(key, names)
  close_expectation(expectation.id)
  return function(self, ...)
    if self ~= expectation then
      error("call it with a colon, as in mr.expect(value):" .. key .. "(...)", 0)
    end
    return method(self, ...)
  end
end

---@param value any
---@param label string?
---@return table
return function(value, label)
  return setmetatable({ value = value, label = label, id = open_expectation() }, meta)
end

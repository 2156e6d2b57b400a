-- Makes printed objects and random numbers the same on every run.

---@type sandbox.Host
local host = ...

local select, tostring, type = select, tostring, type
local format, gsub, pack, sub = string.format, string.gsub, string.pack, string.sub
local randomseed, unpack = math.randomseed, table.unpack
local note_line, seed = host.note_line, host.seed

local IS_OBJECT = { table = true, ["function"] = true, thread = true, userdata = true }

---@type table<any, integer>
local serials, last_serial = setmetatable({}, { __mode = "k" }), 0

---Returns a number that stands in for an object's address. Objects are numbered as they are first printed.
---@param object any
---@return string
local function serial(object)
  if not serials[object] then
    last_serial = last_serial + 1
    serials[object] = last_serial
  end
  return format("0x%08x", serials[object])
end

---@return string
local function to_text(...)
  local text, value = tostring(...), ...
  if not IS_OBJECT[type(value)] then
    return text
  end
  local address = format("%p", value)
  return sub(text, -#address) == address and sub(text, 1, -#address - 1) .. serial(value) or text
end

---@param template string
---@param arguments any[]
---@return string template With `%p` turned to `%s`. The arguments are changed to suit.
local function without_addresses(template, arguments)
  local index = 0
  local function convert(flags, letter)
    index = letter == "%" and index or index + 1
    local value = arguments[index]
    if letter == "s" and IS_OBJECT[type(value)] then
      arguments[index] = to_text(value)
    elseif letter == "p" and (IS_OBJECT[type(value)] or type(value) == "string") then
      arguments[index] = serial(value)
      return "%" .. flags .. "s"
    end
  end
  return (gsub(template, "%%([-+ #.%d]*)(.?)", convert))
end

local strings = { rep = host.rep }

---@param template string
function strings.format(template, ...)
  local arguments, count = { ... }, select("#", ...)
  template = without_addresses(template, arguments)
  return format(template, unpack(arguments, 1, count))
end

function strings.pack(...)
  note_line()
  return pack(...)
end

local function reseed(...)
  if select("#", ...) == 0 then
    return randomseed(seed)
  end
  return randomseed(...)
end
reseed()

return { _G = { tostring = to_text }, string = strings, math = { randomseed = reseed } }

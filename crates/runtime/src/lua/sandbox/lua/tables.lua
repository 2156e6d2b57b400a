-- Makes `table.sort` stable, and runs in batches the table functions whose stock loops the hook cannot interrupt.

---@type sandbox.Host
local host = ...

local error, select, type = error, select, type
local concat, insert, move, remove, unpack = table.concat, table.insert, table.move, table.remove, table.unpack
local format, max_integer, min, to_integer, ult = string.format, math.maxinteger, math.min, math.tointeger, math.ult
local note_line = host.note_line

-- The most elements that a stock function handles between two runs of the hook.
local BATCH = 1024
-- The most values that Lua's stack can hold.
local MOST_RESULTS = 1000000

---@param number integer
---@param name string
---@param why string
local function bad_argument(number, name, why)
  error(format("bad argument #%d to '%s' (%s)", number, name, why), 0)
end

---@param t any
---@param name string
---@return integer
local function length(t, name)
  if type(t) ~= "table" and type(t) ~= "userdata" then
    bad_argument(1, name, "table expected, got " .. type(t))
  end
  return to_integer(#t) or error("object length is not an integer", 0)
end

---@param value any
---@param number integer
---@param name string
---@return integer
local function integer(value, number, name)
  local converted = to_integer(value or false)
  if not converted then
    local fraction = type(value) == "number" and "number has no integer representation"
    bad_argument(number, name, fraction or ("number expected, got " .. type(value)))
  end
  return converted --[[@as integer]]
end

---Whether `last - first` is under `count`, even where it overflows.
---@param first integer
---@param last integer
---@param count integer
local function within(first, last, count)
  return last < first or ult(last - first, count)
end

local tables = {}

---@param source table
---@param first integer
---@param last integer
---@param to integer
---@param target table?
local function move_in_batches(source, first, last, to, target)
  first, last, to = integer(first, 2, "move"), integer(last, 3, "move"), integer(to, 4, "move")
  -- The stock function also refuses at once a range that overflows.
  if within(first, last, BATCH) or not within(first, last, max_integer) or to > max_integer - (last - first) then
    return move(source, first, last, to, target)
  end
  local span = last - first
  local from, stop, step = 0, span, BATCH
  if to > first and to <= last then
    from, stop, step = span - span % BATCH, 0, -BATCH
  end
  for offset = from, stop, step do
    move(source, first + offset, first + offset + min(BATCH - 1, span - offset), to + offset, target)
  end
  return target or source
end
tables.move = move_in_batches

---@param t table
function tables.insert(t, ...)
  if select("#", ...) ~= 2 then
    return insert(t, ...)
  end
  local last, position, value = length(t, "insert"), ...
  position = integer(position, 2, "insert")
  if position < 1 or position - 1 > last then
    bad_argument(2, "insert", "position out of bounds")
  end
  move_in_batches(t, position, last, position + 1)
  t[position] = value
end

---@param t table
---@param position integer?
function tables.remove(t, position)
  if position == nil then
    return remove(t, position)
  end
  local last = length(t, "remove")
  position = integer(position, 2, "remove")
  if position ~= last and (position < 1 or position - 1 > last) then
    bad_argument(2, "remove", "position out of bounds")
  end
  local value = t[position]
  if position < last then
    move_in_batches(t, position + 1, last, position)
    position = last
  end
  t[position] = nil
  return value
end

---@param t table
---@param separator string?
---@param first integer?
---@param last integer?
function tables.concat(t, separator, first, last)
  local size = length(t, "concat")
  first, last = integer(first or 1, 3, "concat"), integer(last or size, 4, "concat")
  note_line()
  if within(first, last, BATCH) then
    return concat(t, separator, first, last)
  end
  local pieces = {}
  for from = first, last, BATCH do
    pieces[#pieces + 1] = concat(t, separator, from, within(from, last, BATCH) and last or from + BATCH - 1)
  end
  return concat(pieces, separator)
end

---@param t table
---@param first integer?
---@param last integer?
function tables.unpack(t, first, last)
  first, last = integer(first or 1, 2, "unpack"), integer(last or length(t, "unpack"), 3, "unpack")
  if within(first, last, BATCH) or not within(first, last, MOST_RESULTS) then
    return unpack(t, first, last)
  end
  return unpack(move_in_batches(t, first, last, 1, {}), 1, last - first + 1)
end

---Merges the sorted runs `from[low..middle]` and `from[middle + 1..high]` into the same range of `to`.
---@param from any[]
---@param to any[]
---@param low integer
---@param middle integer
---@param high integer
---@param before? fun(a: any, b: any): any
local function merge(from, to, low, middle, high, before)
  local left, right = low, middle + 1
  for index = low, high do
    local take_right = left > middle
    if not take_right and right <= high then
      if before then
        take_right = before(from[right], from[left])
      else
        take_right = from[right] < from[left]
      end
    end
    if take_right then
      to[index], right = from[right], right + 1
    else
      to[index], left = from[left], left + 1
    end
  end
end

---@param t table
---@param before? fun(a: any, b: any): any
function tables.sort(t, before)
  local count = length(t, "sort")
  if before ~= nil and type(before) ~= "function" then
    bad_argument(2, "sort", "function expected, got " .. type(before))
  end
  local from, to, width = move_in_batches(t, 1, count, 1, {}), {}, 1
  while width < count do
    for low = 1, count, 2 * width do
      merge(from, to, low, min(low + width - 1, count), min(low + 2 * width - 1, count), before)
    end
    from, to, width = to, from, 2 * width
  end
  move_in_batches(from, 1, count, 1, t)
end

return { table = tables }

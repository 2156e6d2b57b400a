-- Orders any table's keys in a way that does not depend on hash seeds or addresses, and replaces `next` to follow it.

---@type sandbox.Host
local host = ...

local error, next, rawget, tostring, type = error, next, rawget, tostring, type
local first_plain_key, plain_keys = host.first_plain_key, host.plain_keys
local find, format, sort, number_type = string.find, string.format, table.sort, math.type

local RANKS = { integer = 1, float = 2, string = 3, boolean = 4, userdata = 5, table = 6, ["function"] = 7, thread = 8 }
local LAST_PLAIN_RANK = RANKS.boolean

---@param value any
---@return integer
local function rank(value)
  local kind = type(value)
  return RANKS[kind == "number" and number_type(value) or kind] or 0
end

---A strict order on numbers, strings and booleans. Other values are ordered only by their types.
---@param a any
---@param b any
---@return boolean
local function plainly_before(a, b)
  local rank_a, rank_b = rank(a), rank(b)
  if rank_a ~= rank_b then
    return rank_a < rank_b
  elseif rank_a == RANKS.boolean then
    return b and not a
  end
  return rank_a > 0 and rank_a < LAST_PLAIN_RANK and (a < b or (a == a and b ~= b))
end

---@param object any
---@return any
local function name_of(object)
  if type(object) == "table" then
    return rawget(object, "name") or rawget(object, "id")
  elseif type(object) == "userdata" then
    local text = tostring(object)
    return not find(text, format("%p", object), 1, true) and text
  end
end

---Makes the test of whether one key comes before another. It asks for each object's name once. Objects with no names to
---tell them apart fall back on their addresses.
---@return fun(a: any, b: any): boolean
local function key_order()
  local names = {}
  local function known_name(object)
    if names[object] == nil then
      names[object] = { name_of(object) }
    end
    return names[object][1]
  end
  return function(a, b)
    if type(a) == "string" and type(b) == "string" then
      return a < b
    end
    local rank_a = rank(a)
    if rank_a <= LAST_PLAIN_RANK or rank_a ~= rank(b) then
      return plainly_before(a, b)
    end
    local name_a, name_b = known_name(a), known_name(b)
    if plainly_before(name_a, name_b) then
      return true
    end
    return not plainly_before(name_b, name_a) and format("%p", a) < format("%p", b)
  end
end

---@param t table
---@param removed any A key to include although it is no longer in `t`.
---@return any[]
local function ordered_keys(t, removed)
  local keys = removed == nil and plain_keys(t)
  if keys then
    return keys
  end
  local count, in_sequence = removed == nil and 0 or 1, removed == nil
  keys = { removed }
  for key in next, t do
    count = count + 1
    keys[count] = key
    in_sequence = in_sequence and key == count
  end
  if not in_sequence then
    sort(keys, key_order())
  end
  return keys
end
host.ordered_keys = ordered_keys

---@param name string
---@param value any
local function expect_table(name, value)
  if type(value) ~= "table" then
    error(format("bad argument #1 to '%s' (table expected, got %s)", name, type(value)), 0)
  end
end

---The first entry after `keys[index]` that has not been removed.
---@param t table
---@param keys any[]
---@param index integer
---@return integer index, any key, any value
local function entry_after(t, keys, index)
  for later = index + 1, #keys do
    local value = rawget(t, keys[later])
    if value ~= nil then
      return later, keys[later], value
    end
  end
  return #keys, nil, nil
end

local base = {}

---The state of each table's unfinished traversal by `next`.
---@type table<table, { keys: any[], indices: table<any, integer> }?>
local walks = setmetatable({}, { __mode = "k" })

---@param t table
---@param from any
local function start_walk(t, from)
  local keys, indices = rawget(t, from) == nil and ordered_keys(t, from) or ordered_keys(t), {}
  for index = 1, #keys do
    indices[keys[index]] = index
  end
  return { keys = keys, indices = indices }
end

---Finds the first key without sorting, since `next(t)` is mostly a test for emptiness.
---@param t table
---@return any key, any value
local function first_entry(t)
  walks[t] = nil
  local first = first_plain_key(t)
  if first ~= nil then
    return first, rawget(t, first)
  end
  first = next(t)
  if first == nil then
    return nil
  end
  local key_before = key_order()
  for key in next, t, first do
    if key_before(key, first) then
      first = key
    end
  end
  return first, rawget(t, first)
end

---@param t table
---@param previous any
---@return any key, any value
function base.next(t, previous)
  expect_table("next", t)
  if previous == nil then
    return first_entry(t)
  end
  local walk = walks[t]
  if not (walk and walk.indices[previous]) then
    walk = start_walk(t, previous)
    walks[t] = walk
  end
  local _, key, value = entry_after(t, walk.keys, walk.indices[previous])
  if key == nil then
    walks[t] = nil
    return nil
  end
  return key, value
end

return { _G = base }

-- Replaces `pairs` and `next`, to give an order that does not depend on hash seeds or addresses.

---@type sandbox.Host
local host = ...

local error, next, pairs, rawequal, rawget, tostring, type = error, next, pairs, rawequal, rawget, tostring, type
local find, format, sort, number_type = string.find, string.format, table.sort, math.type

local RANKS = { integer = 1, float = 2, string = 3, boolean = 4, userdata = 5, table = 6, ["function"] = 7, thread = 8 }
local LAST_PLAIN_RANK = RANKS.boolean
-- The hook does not run during a sort with no comparator.
local LONGEST_UNMETERED_SORT = 1000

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

---Whether key `a` comes before key `b`. Objects with no names to tell them apart fall back on their addresses.
---@param a any
---@param b any
---@return boolean
local function key_before(a, b)
  if type(a) == "string" and type(b) == "string" then
    return a < b
  end
  local rank_a = rank(a)
  if rank_a <= LAST_PLAIN_RANK or rank_a ~= rank(b) then
    return plainly_before(a, b)
  end
  local name_a, name_b = name_of(a), name_of(b)
  if plainly_before(name_a, name_b) or plainly_before(name_b, name_a) then
    return plainly_before(name_a, name_b)
  end
  return format("%p", a) < format("%p", b)
end

---@return boolean
local function less(a, b)
  return a < b
end

---@param t table
---@param removed any A key to include although it is no longer in `t`.
---@return any[]
local function ordered_keys(t, removed)
  local keys, count, in_sequence = { removed }, removed == nil and 0 or 1, removed == nil
  local all_strings = removed == nil or type(removed) == "string"
  for key in next, t do
    count = count + 1
    keys[count] = key
    in_sequence = in_sequence and key == count
    all_strings = all_strings and type(key) == "string"
  end
  if all_strings then
    sort(keys, count > LONGEST_UNMETERED_SORT and less or nil)
  elseif not in_sequence then
    sort(keys, key_before)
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

---@param t any
function base.pairs(t)
  local iterator, state, first = pairs(t)
  if not rawequal(iterator, next) then
    return iterator, state, first
  end
  expect_table("pairs", t)
  local keys, index = ordered_keys(t), 0
  local function iterate()
    local key, value
    index, key, value = entry_after(t, keys, index)
    return key, value
  end
  return iterate, t, nil
end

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
  local first = next(t)
  if first == nil then
    return nil
  end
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

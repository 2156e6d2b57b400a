-- Replaces every function that catches errors or runs code, so that none of them escapes the time limit.

---What `library.rs` hands to each part.
---@class sandbox.Host
---@field seed integer
---@field caught fun(raised: any): any The error as a script should see it. Raises if the script is being stopped.
---@field traceback fun(): string
---@field is_stopped fun(): boolean
---@field was_stopped fun(co: thread): boolean
---@field note_line fun() Notes the user's line, in case the next allocation fails.
---@field plain_keys fun(t: table): any[]? The keys in order, unless they are too many or some are objects.
---@field first_plain_key fun(t: table): any The first of those keys.
---@field rep fun(text: string, count: integer, separator: string?): string
---@field ordered_keys fun(t: table): any[] Set by `order.lua`.
---@field run_protected fun(body: function, ...): ... Set here.
local host = ...

local caught, is_stopped, was_stopped = host.caught, host.is_stopped, host.was_stopped
local error, load, pcall, rawget, setmetatable, type, xpcall = error, load, pcall, rawget, setmetatable, type, xpcall
local close, create, resume, status = coroutine.close, coroutine.create, coroutine.resume, coroutine.status
local sub, tostring, traceback = string.sub, tostring, host.traceback

-- The compiler is fed this many bytes at a time, so that the hook runs in between.
local PIECE = 4096

-- Strings' metatable is locked, since the error that stops a script passes through `tostring` while hooks are off.
getmetatable("").__metatable = false

---@param ok any
---@return any ok, any ...
local function finish(ok, ...)
  if ok then
    return ok, ...
  end
  return ok, caught((...))
end

---Adds a traceback to an error, since unwinding loses its location. An error from the host has one already.
---@param raised any
local function with_traceback(raised)
  if is_stopped() or type(raised) == "userdata" then
    return raised
  end
  return tostring(raised) .. "\n" .. traceback()
end

---@param ok boolean
local function raise_again(ok, ...)
  if ok then
    return ...
  end
  error((...), 0)
end

function host.run_protected(body, ...)
  return raise_again(xpcall(body, with_traceback, ...))
end

local base, coroutines = {}, {}

function base.pcall(...)
  return finish(pcall(...))
end

---@param body function
---@param handler function
function base.xpcall(body, handler, ...)
  if type(handler) ~= "function" then
    return xpcall(body, handler)
  end
  -- A handler for an error from the hook runs with hooks off.
  local function guarded(raised)
    return is_stopped() or handler(caught(raised))
  end
  return finish(xpcall(body, guarded, ...))
end

---Refuses `__gc`, since finalizers run with hooks off, and at times that differ from run to run.
---@param t table
function base.setmetatable(t, ...)
  local metatable = ...
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    error("'__gc' is not available: use a <close> variable to clean up", 0)
  end
  return setmetatable(t, ...)
end

---@param source string|function
---@return fun(): any
local function reader(source)
  local text, at = type(source) == "string" and source or "", 1
  return function()
    if at > #text and type(source) == "function" then
      text, at = source(), 1
      if type(text) ~= "string" then
        return text
      end
    end
    at = at + PIECE
    return sub(text, at - PIECE, at - 1)
  end
end

---@param source string|function
---@param name string?
function base.load(source, name, _, ...)
  if type(source) == "string" then
    name = name or source
  elseif type(source) ~= "function" then
    error("bad argument #1 to 'load' (string or function expected, got " .. type(source) .. ")", 0)
  end
  -- A name that starts with `@` marks a user's file, so a loaded chunk may not have one.
  if type(name) == "string" and sub(name, 1, 1) == "@" then
    name = "=" .. sub(name, 2)
  end
  return finish(load(reader(source), name, "t", ...))
end

function coroutines.resume(...)
  return finish(resume(...))
end

---@param co thread
function coroutines.close(co)
  if type(co) == "thread" and status(co) == "dead" and was_stopped(co) then
    return false, "the coroutine was stopped"
  end
  return finish(close(co))
end

---@param co thread
---@param ok boolean
local function unwrap(co, ok, ...)
  if ok then
    return ...
  end
  local raised = caught((...))
  if status(co) == "dead" and not was_stopped(co) then
    local closed, last_raised = close(co)
    if not closed then
      raised = caught(last_raised)
    end
  end
  error(raised, 0)
end

---@param body function
function coroutines.wrap(body)
  if type(body) ~= "function" then
    error("bad argument #1 to 'wrap' (function expected, got " .. type(body) .. ")", 0)
  end
  local co = create(body)
  return function(...)
    return unwrap(co, resume(co, ...))
  end
end

return { _G = base, coroutine = coroutines }

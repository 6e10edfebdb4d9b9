-- Every access to the shared item state, so that each is atomic. docs/store.md has the format.
-- `caller` is random, and is the same only for the calls of one change.
-- A reply starts with the state's format, its epoch, and its last revision.
local about, items, revisions, turn = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local action, format, caller = ARGV[1], ARGV[2], ARGV[3]

local reply = redis.call('HMGET', about, 'format', 'epoch', 'revision')
reply = {reply[1] or format, reply[2] or '', reply[3] or '0'}
if reply[1] ~= format then return reply end

-- If a key was evicted or deleted, a new epoch starts from the items that are left.
local size = redis.call('HLEN', items)
if size ~= redis.call('ZCARD', revisions) or (size == 0) ~= (reply[3] == '0') then
  reply[2], reply[3] = caller, tostring(size)
  redis.call('HSET', about, 'format', format, 'epoch', reply[2], 'revision', size)
  redis.call('DEL', revisions)
  for revision, id in ipairs(redis.call('HKEYS', items)) do redis.call('ZADD', revisions, revision, id) end
end

if action == 'get' or action == 'claim' then  -- IDS. Adds their states.
  -- A claim keeps other writers out until this caller's put, or for two seconds.
  if action == 'claim' then redis.call('SET', turn, caller, 'NX', 'PX', 2000) end
  for i = 4, #ARGV do reply[#reply + 1] = redis.call('HGET', items, ARGV[i]) or '' end

elseif action == 'since' then  -- REVISION COUNT. Adds the revision and state of the next to change.
  local found = redis.call('ZRANGEBYSCORE', revisions, '(' .. ARGV[4], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[5])
  local bytes = 0
  for i = 1, #found, 2 do
    reply[#reply + 1] = found[i + 1]
    reply[#reply + 1] = redis.call('HGET', items, found[i])
    bytes = bytes + #reply[#reply]
    if bytes > 4e6 then break end
  end

elseif action == 'put' then  -- ID OLD NEW for each item. Adds 'conflict' or 'done'.
  reply[4] = 'conflict'
  if (redis.call('GET', turn) or caller) ~= caller then return reply end
  for i = 4, #ARGV, 3 do
    if (redis.call('HGET', items, ARGV[i]) or '') ~= ARGV[i + 1] then return reply end
  end
  local revision = tonumber(reply[3])
  if reply[2] == '' then reply[2] = caller end
  redis.call('HSET', about, 'format', format, 'epoch', reply[2], 'revision', revision + (#ARGV - 3) / 3)
  for i = 4, #ARGV, 3 do
    revision = revision + 1
    redis.call('HSET', items, ARGV[i], ARGV[i + 2])
    redis.call('ZADD', revisions, revision, ARGV[i])
  end
  redis.call('DEL', turn)
  reply[4] = 'done'
end
return reply

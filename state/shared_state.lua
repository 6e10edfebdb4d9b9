-- Every access to the shared item state, so that each is atomic. docs/store.md has the format.
-- A reply starts with the state's format, its epoch, and its last revision.
local about, items, revisions = KEYS[1], KEYS[2], KEYS[3]
local action, format = ARGV[1], ARGV[2]

local reply = redis.call('HMGET', about, 'format', 'epoch', 'revision')
reply = {reply[1] or format, reply[2] or '', reply[3] or '0'}
if reply[1] ~= format then return reply end

if action == 'get' then  -- IDS. Adds their states.
  for i = 3, #ARGV do reply[#reply + 1] = redis.call('HGET', items, ARGV[i]) or '' end

elseif action == 'since' then  -- REVISION COUNT. Adds the revision and state of the next to change.
  local found = redis.call('ZRANGEBYSCORE', revisions, '(' .. ARGV[3], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[4])
  local bytes = 0
  for i = 1, #found, 2 do
    reply[#reply + 1] = found[i + 1]
    reply[#reply + 1] = redis.call('HGET', items, found[i])
    bytes = bytes + #reply[#reply]
    if bytes > 4e6 then break end
  end

elseif action == 'put' then  -- EPOCH, then ID OLD NEW for each item. Adds 'conflict' or 'done'.
  reply[4] = 'conflict'
  for i = 4, #ARGV, 3 do
    if (redis.call('HGET', items, ARGV[i]) or '') ~= ARGV[i + 1] then return reply end
  end
  local revision = tonumber(reply[3])
  if reply[2] == '' then reply[2] = ARGV[3] end
  redis.call('HSET', about, 'format', format, 'epoch', reply[2], 'revision', revision + (#ARGV - 3) / 3)
  for i = 4, #ARGV, 3 do
    revision = revision + 1
    redis.call('HSET', items, ARGV[i], ARGV[i + 2])
    redis.call('ZADD', revisions, revision, ARGV[i])
  end
  reply[4] = 'done'
end
return reply

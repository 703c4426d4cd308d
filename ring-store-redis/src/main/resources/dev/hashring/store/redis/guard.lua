-- The prologue of each script that serves requests.
-- KEYS: the fence, the imported-key set, then one key for each request.
-- ARGV: the caller's fence, "moved" if the keys must have been imported, then the script's arguments.
-- The last one says which eviction policies reject the write: "any", "allkeys", or empty for none.
-- Scripts do not roll back, so everything that can fail is checked here, before any write.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return false
end
if ARGV[#ARGV] ~= '' then
  local info = redis.pcall('INFO', 'memory')
  local policy = type(info) == 'string' and string.match(info, 'maxmemory_policy:([%w-]+)')
  if policy and policy ~= 'noeviction' and (ARGV[#ARGV] == 'any' or string.find(policy, ARGV[#ARGV])) then
    return redis.error_reply('EVICTION ' .. policy .. ' could evict the value')
  end
end
local requestCount = #KEYS - 2
local needsImport = {}
if ARGV[2] == 'moved' then
  -- The set contains its own name, which distinguishes an empty set from a missing one.
  local membership = redis.call('SMISMEMBER', KEYS[2], unpack(KEYS, 2))
  if membership[1] == 0 then
    return redis.error_reply('LOSTMARKS the imported-key set is missing')
  end
  for i = 1, requestCount do
    needsImport[i] = membership[i + 1] == 0
  end
end
-- Each request's reply is its result or one of these status codes.
local DONE, ABSENT, UNSETTLED, DEFERRED, MISMATCH, OVERFLOW = -1, -2, -3, -4, -5, -6
local replies = {}

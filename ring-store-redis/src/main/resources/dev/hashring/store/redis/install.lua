-- KEYS: the fence, the topology record, the imported-key set.
-- ARGV: the new fence, the new record, "keep" or "clear".
-- A fence is "epoch change identity". Returns the resulting fence and record.
local currentFence = redis.call('GET', KEYS[1])
if currentFence then
  local currentEpoch, currentIdentity = string.match(currentFence, '^(%d+) %S* (.*)$')
  local epoch, identity = string.match(ARGV[1], '^(%d+) %S* (.*)$')
  if identity == currentIdentity and tonumber(epoch) > tonumber(currentEpoch) then
    if ARGV[3] == 'clear' then
      redis.call('UNLINK', KEYS[3])
      redis.call('SADD', KEYS[3], KEYS[3])
    end
    redis.call('MSET', KEYS[1], ARGV[1], KEYS[2], ARGV[2])
  end
end
return redis.call('MGET', KEYS[1], KEYS[2])

-- ARGV continues with a value and a deadline per request. The deadline is 0 for no expiry, or -1 if
-- there is no value.
local msetArgs, argCount = {}, 0
for i = 1, requestCount do
  replies[i] = DONE
  if needsImport[i] then
    local key, deadline = KEYS[i + 2], ARGV[2 * i + 2]
    if deadline == '-1' then
      redis.call('DEL', key)
    elseif deadline == '0' then
      msetArgs[argCount + 1], msetArgs[argCount + 2], argCount = key, ARGV[2 * i + 1], argCount + 2
    else
      redis.call('SET', key, ARGV[2 * i + 1], 'PXAT', deadline)
    end
  end
end
if argCount > 0 then
  redis.call('MSET', unpack(msetArgs))
end
redis.call('SADD', KEYS[2], unpack(KEYS, 3))
return replies

-- ARGV continues with a value and milliseconds to live (or 0) for each request.
-- Consecutive values without a TTL are stored by one MSET.
local msetArgs, argCount = {}, 0
for i = 1, requestCount do
  local key, value, ttlMillis = KEYS[i + 2], ARGV[2 * i + 1], ARGV[2 * i + 2]
  replies[i] = needsImport[i] and UNSETTLED or DONE
  if not needsImport[i] and ttlMillis == '0' then
    msetArgs[argCount + 1], msetArgs[argCount + 2], argCount = key, value, argCount + 2
  elseif not needsImport[i] then
    redis.call('SET', key, value, 'PX', ttlMillis)
  end
  if argCount > 0 and ARGV[2 * i + 4] ~= '0' then
    redis.call('MSET', unpack(msetArgs, 1, argCount))
    argCount = 0
  end
end
return replies

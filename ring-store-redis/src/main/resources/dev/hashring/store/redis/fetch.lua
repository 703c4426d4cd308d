-- ARGV continues with the maximum bytes for the batch, then the maximum for each request.
-- Returns a value and its deadline per request, or a number and a placeholder. The number is a
-- status code, or the value's length if that exceeds the request's maximum.
local remainingBytes, hasValue = tonumber(ARGV[3]), false
for i = 1, requestCount do
  local key, value, deadline = KEYS[i + 2], UNSETTLED, 0
  if remainingBytes < 0 then
    value = DEFERRED
  elseif not needsImport[i] then
    local size = redis.pcall('STRLEN', key)
    if type(size) == 'table' then
      return redis.error_reply('FOREIGN a key is not a string')
    elseif size > tonumber(ARGV[i + 3]) then
      value = size
    elseif size > remainingBytes and hasValue then
      value, remainingBytes = DEFERRED, -1
    else
      value, deadline = redis.call('GET', key) or ABSENT, redis.call('PEXPIRETIME', key)
      remainingBytes, hasValue = remainingBytes - size, true
    end
  end
  replies[2 * i - 1], replies[2 * i] = value, deadline
end
return replies

-- ARGV continues with an amount, and a new counter's milliseconds to live (or 0), for each request.
-- Returns the sum as a string, since Lua's numbers hold only 53 bits.
for i = 1, requestCount do
  local key, amount, ttlMillis = KEYS[i + 2], ARGV[2 * i + 1], ARGV[2 * i + 2]
  if needsImport[i] then
    replies[i] = UNSETTLED
  elseif ttlMillis ~= '0' and redis.call('SET', key, amount, 'PX', ttlMillis, 'NX') then
    replies[i] = amount
  else
    local sum = redis.pcall('INCRBY', key, amount)
    if type(sum) == 'number' then
      replies[i] = redis.call('GET', key)
    elseif string.find(sum.err, 'overflow') then
      replies[i] = OVERFLOW
    elseif string.find(sum.err, 'not an integer') or string.find(sum.err, 'WRONGTYPE') then
      replies[i] = MISMATCH
    else
      return sum
    end
  end
end
return replies

-- ARGV continues with four arguments per request: "present" or "absent", the value expected if present,
-- the new value, and milliseconds to live (or 0).
for i = 1, requestCount do
  local key, offset = KEYS[i + 2], 4 * i - 1
  if needsImport[i] then
    replies[i] = UNSETTLED
  elseif redis.pcall('GET', key) ~= (ARGV[offset] == 'present' and ARGV[offset + 1]) then
    replies[i] = MISMATCH
  elseif ARGV[offset + 3] == '0' then
    replies[i] = redis.call('SET', key, ARGV[offset + 2]) and DONE
  else
    replies[i] = redis.call('SET', key, ARGV[offset + 2], 'PX', ARGV[offset + 3]) and DONE
  end
end
return replies

-- Returns each value's length. STRLEN gives 0 for a missing key, and fails on other types.
for i = 1, requestCount do
  local size = needsImport[i] and UNSETTLED or redis.pcall('STRLEN', KEYS[i + 2])
  if type(size) == 'table' or (size == 0 and redis.call('EXISTS', KEYS[i + 2]) == 0) then
    size = ABSENT
  end
  replies[i] = size
end
return replies

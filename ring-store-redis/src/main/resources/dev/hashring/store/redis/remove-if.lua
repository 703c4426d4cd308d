-- ARGV continues with the value expected by each request.
for i = 1, requestCount do
  if needsImport[i] then
    replies[i] = UNSETTLED
  elseif redis.pcall('GET', KEYS[i + 2]) == ARGV[i + 2] then
    replies[i] = redis.call('DEL', KEYS[i + 2]) and DONE
  else
    replies[i] = MISMATCH
  end
end
return replies

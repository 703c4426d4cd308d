for i = 1, requestCount do
  replies[i] = needsImport[i] and UNSETTLED or redis.call('DEL', KEYS[i + 2]) == 1 and DONE or ABSENT
end
return replies

for i = 1, requestCount do
  local deadline = redis.call('PEXPIRETIME', KEYS[i + 2])
  replies[i] = needsImport[i] and UNSETTLED or deadline < 0 and ABSENT or deadline
end
return replies

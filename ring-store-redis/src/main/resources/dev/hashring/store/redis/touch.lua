-- ARGV continues with milliseconds to live for each request.
for i = 1, requestCount do
  replies[i] = needsImport[i] and UNSETTLED
    or redis.call('PEXPIRE', KEYS[i + 2], ARGV[i + 2]) == 1 and DONE
    or ABSENT
end
return replies

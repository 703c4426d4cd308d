-- Sets the fence unless there is one, and records the server's run id.
-- KEYS: the fence, the run id. ARGV: their values.
redis.call('SET', KEYS[1], ARGV[1], 'NX')
return redis.call('SET', KEYS[2], ARGV[2])

-- Replaces the recorded run id if it has the expected value. Returns the resulting value.
-- KEYS: the run id. ARGV: the expected value, empty for none, and the new value.
if (redis.call('GET', KEYS[1]) or '') == ARGV[1] then
  redis.call('SET', KEYS[1], ARGV[2])
end
return redis.call('GET', KEYS[1])

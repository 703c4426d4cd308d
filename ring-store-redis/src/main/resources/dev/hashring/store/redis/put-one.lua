-- The most common write, without the loops of put.lua: one key that needs no import and has no TTL.
-- KEYS: the fence, the key. ARGV: the caller's fence, the value.
return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('SET', KEYS[2], ARGV[2]) and 0

-- Returns a token that is the same for all callers of this server within a few seconds.
-- KEYS: the token's key. ARGV: a new token, and its milliseconds to live.
local token = redis.call('GET', KEYS[1]) or ARGV[1]
redis.call('SET', KEYS[1], token, 'PX', ARGV[2])
return token

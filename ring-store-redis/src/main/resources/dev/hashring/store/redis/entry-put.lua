-- Stores the cache entry KEYS[1], and returns 1, or 0 if its condition fails.
-- ARGV: the value; milliseconds to live; "any", "absent" or "present"; the value expected if present.
if ARGV[3] ~= 'any' and redis.call('GET', KEYS[1]) ~= (ARGV[3] == 'present' and ARGV[4]) then
  return 0
end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1

-- If a reshard's checkpoint is the expected one, deletes keys and replaces the checkpoint.
-- Returns the number of deleted keys, or -1 if the checkpoint differs.
-- KEYS: the checkpoint, then the keys to delete.
-- ARGV: the expected checkpoint and the new one; empty for none.
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then
  return -1
end
if ARGV[2] ~= ARGV[1] then
  redis.call('UNLINK', KEYS[1])
  if ARGV[2] ~= '' then
    -- Not SET, whose call count must increase only when a client writes.
    redis.call('MSETNX', KEYS[1], ARGV[2])
  end
end
return #KEYS > 1 and redis.call('UNLINK', unpack(KEYS, 2)) or 0

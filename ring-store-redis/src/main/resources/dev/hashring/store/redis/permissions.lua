-- Returns the commands that this user is not allowed to run, without running any.
-- KEYS: a metadata key and a user's key. ARGV: commands, with KEY as a placeholder for a key.
local rejected = {}
for _, command in ipairs(ARGV) do
  for _, key in ipairs(KEYS) do
    local args = {}
    for token in string.gmatch(command, '%S+') do
      args[#args + 1] = token == 'KEY' and key or token
    end
    -- The check fails for a command that was renamed or removed.
    local known, allowed = pcall(redis.acl_check_cmd, unpack(args))
    if not (known and allowed) then
      rejected[#rejected + 1] = args[1]
      break
    end
  end
end
return rejected

-- Puts riders in, or takes them out of, one cell's GEO sets, unless the cell has seen a later stamp for them.
-- KEYS are the cell's. ARGV[1] has, for each rider once: id, stamp, duty and geohash, each with a space after it.
local onShift, free, seen = KEYS[1], KEYS[2], KEYS[3]
local OFF_SHIFT, FREE = '0', '2'
local KEEP_FOR = '86400' -- only for a cell that the sweep has lost track of

local ids, stamps, duties, hashes, n = {}, {}, {}, {}, 0
for id, stamp, duty, hash in string.gmatch(ARGV[1], '([^ ]*) (%d+) (%d) (%d+) ') do
  n = n + 1
  ids[n], stamps[n], duties[n], hashes[n] = id, stamp, duty, hash
end

-- The sweep's mark stands in for the stamps that it has removed.
local last = redis.call('ZMSCORE', seen, ' swept', unpack(ids))
local swept = tonumber(last[1]) or 0

local stamped, working, resting, idle, taken = {}, {}, {}, {}, {}
local function add(list, score, id)
  local size = #list
  list[size + 1], list[size + 2] = score, id
end
for i, id in ipairs(ids) do
  if tonumber(stamps[i]) >= (tonumber(last[i + 1]) or swept) then
    add(stamped, stamps[i], id)
    if duties[i] == OFF_SHIFT then resting[#resting + 1] = id else add(working, hashes[i], id) end
    if duties[i] == FREE then add(idle, hashes[i], id) else taken[#taken + 1] = id end
  end
end

local function write(command, key, list)
  if #list > 0 then
    redis.call(command, key, unpack(list))
  end
end
write('ZADD', seen, stamped)
write('ZREM', free, taken)
write('ZREM', onShift, resting)
write('ZADD', onShift, working)
write('ZADD', free, idle)
for _, key in ipairs(KEYS) do
  redis.call('EXPIRE', key, KEEP_FOR)
end
return n

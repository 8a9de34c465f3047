-- Reads or changes riders' records in one bucket, and answers with the bucket's epoch and each record as it then stands.
-- KEYS[1] is the bucket's key. ARGV is an operation, the ids with a space after each, and an entry for each id.
-- record.go has the same layouts, and says what the fields mean.
local RECORD = '<i8c28i4i4i8i8i8i8BI4c0'
local MOVE, STATUS = '<i8c28i4', '<i8i8BI4c0'
local BLANK = string.rep('\0', 81)
local NOWHERE = 0
local FRESH_FOR = 30000
local KEEP_FOR = '691200' -- 8 days: what was forgotten must stay so for as long as a backlog can reach

local call, pack, unpackAt, max = redis.call, struct.pack, struct.unpack, math.max
local bucket, operation, entries = KEYS[1], ARGV[1], ARGV[3]

local keys = {}
for id in string.gmatch(ARGV[2], '([^ ]*) ') do
  keys[#keys + 1] = bucket .. id
end

-- One MGET of everything fails, before anything is written, while the slot's keys are split between two servers.
local stored = call('MGET', bucket, unpack(keys))

-- An epoch lasts while the bucket can have lost nothing. A restart or a failover changes the replication id.
local lineage = string.match(call('INFO', 'replication'), 'master_replid:(%x+)')
if not stored[1] or string.sub(stored[1], 9) ~= lineage then
  local now = call('TIME')
  stored[1] = pack('<i8', now[1] * 1000000 + now[2]) .. lineage
  call('SET', bucket, stored[1])
end
local epoch = unpackAt('<i8', stored[1])

local answer, written, at = { string.sub(stored[1], 1, 8) }, {}, 1
for i, key in ipairs(keys) do
  local record = written[key] or stored[i + 1] or BLANK
  local ts, reading, cell, left, leftAt, stamp, version, checked, duty, orders = unpackAt(RECORD, record)
  local changed = false

  if operation == 'status' then
    local newVersion, readIn, newDuty, newOrders
    newVersion, readIn, newDuty, newOrders, at = unpackAt(STATUS, entries, at)
    if newVersion > version then
      version, duty, orders, changed = newVersion, newDuty, newOrders, true
    end
    if readIn == epoch and checked ~= epoch then
      checked, changed = epoch, true
    end
  elseif operation ~= 'read' then
    local newTS, newReading, newCell
    newTS, newReading, newCell, at = unpackAt(MOVE, entries, at)
    if operation == 'forget' then
      newTS = max(newTS, ts)
    end
    if newTS > ts or newTS == ts and newCell == NOWHERE then
      -- Each write takes the rider out of the cell that they left, until the sweep has surely done so.
      if newCell ~= cell and cell ~= NOWHERE then
        left, leftAt = cell, newTS
      elseif newCell == left or newTS > leftAt + FRESH_FOR then
        left = NOWHERE
      end
      ts, reading, cell, changed = newTS, newReading, newCell, true
    end
  end

  if changed then
    -- With the version in it, a record that was lost and rebuilt arrives at the stamp that its cell last saw.
    stamp = max(stamp + 1, cell == NOWHERE and 0 or ts * 1000 + version % 1000)
    record = pack(RECORD, ts, reading, cell, left, leftAt, stamp, version, checked, duty, #orders, orders)
    written[key] = record
    call('SET', key, record, 'EX', KEEP_FOR)
    if operation == 'forget' then
      call('SPUBLISH', bucket, record .. string.sub(key, #bucket + 1))
    elseif checked == epoch and cell ~= NOWHERE and orders ~= '' then
      call('SPUBLISH', key, record)
    end
  end
  answer[i + 1] = record
end
return table.concat(answer)

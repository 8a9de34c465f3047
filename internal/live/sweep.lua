-- Takes out of one cell's sets up to ARGV[2] riders whose stamp is below ARGV[1], and answers how many.
local seen = KEYS[3]

-- No id holds a space. The mark keeps a delayed write from bringing back someone whose stamp is gone.
redis.call('ZADD', seen, 'GT', ARGV[1], ' swept')
redis.call('EXPIRE', seen, '86400')

local silent = redis.call('ZRANGE', seen, '-inf', '(' .. ARGV[1], 'BYSCORE', 'LIMIT', '0', ARGV[2])
if #silent > 0 then
  for _, key in ipairs(KEYS) do
    redis.call('ZREM', key, unpack(silent))
  end
end
return #silent

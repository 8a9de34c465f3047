package broker

import (
	"hash/maphash"

	"tiffin/internal/auth"
)

// fairShare is how many connections a rider may have, as each can hold a large packet. Others may have more, until the
// server is half full.
const fairShare = 100

// shares count connections by whose they are, under two hashes that are unlikely both to be a greedy person's. A map
// would cost every connection memory.
type shares [1 << 13]int32

var shareSeed = maphash.MakeSeed()

// add returns the person's new count, or a little more.
func (s *shares) add(who auth.Identity, change int32) int {
	hash := maphash.Comparable(shareSeed, client{Role: who.Role, Subject: who.ID})
	const half = uint64(len(s) / 2)
	first, second := &s[hash%half], &s[half+hash>>32%half]
	*first += change
	*second += change
	return int(min(*first, *second))
}

// greedy is true of someone who has had their share. It is called under mu.
func (b *Broker) greedy(who auth.Identity) bool {
	ofOthers := 4 * len(b.clients) / len(b.shares) // twice the mean count
	limited := who.SendsFixes() || !who.IsStaff() && len(b.clients) >= b.Limits.Connections/2
	return limited && b.shares.add(who, 0) >= fairShare+ofOthers
}

package broker

import (
	"hash/maphash"

	"tiffin/internal/auth"
)

// fairShare is how many connections one person may have once the server is half full.
const fairShare = 100

// shares count connections by a hash of whose they are. A map would cost every connection memory.
type shares [1 << 13]int32

var shareSeed = maphash.MakeSeed()

func (s *shares) of(who auth.Identity) *int32 {
	return &s[maphash.Comparable(shareSeed, client{Role: who.Role, Subject: who.ID})%uint64(len(s))]
}

// greedy keeps the second half of the server's connections from someone who has many. It is called under mu.
func (b *Broker) greedy(who auth.Identity) bool {
	ofOthers := 2 * len(b.clients) / len(b.shares) // who have the same hash
	return len(b.clients) >= b.Limits.Connections/2 && !isStaff(who) && int(*b.shares.of(who)) >= fairShare+ofOthers
}

func isStaff(who auth.Identity) bool { return who.Role == auth.Agent || who.Role == auth.Service }

package broker

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// The lobby has the files that clients leave free, within these bounds. A core makes fewer TLS handshakes than
// mostStrangers within --connect-timeout, so a crowd that reconnects loses nothing by it.
const fewestStrangers, mostStrangers = 64, 20_000

// mostClosing is how many may have been turned out and still hold their file, before accepting slows down.
const mostClosing = 8

// A lobby holds the connections that have not sent CONNECT. When it is full, the one that has waited longest goes: to
// stop accepting instead would let strangers who say nothing keep riders out.
type lobby struct {
	files int // for all connections

	mu      sync.Mutex
	waiting *simplelru.LRU[any, func()]
}

func newLobby(files int) *lobby {
	waiting, _ := simplelru.NewLRU[any, func()](math.MaxInt, nil) // the size is above 0
	return &lobby{files: files, waiting: waiting}
}

// await lists a stranger until they leave the lobby, or are turned out of it.
func (b *Broker) await(stranger any, turnOut func()) {
	b.mu.Lock()
	files, loggedIn := len(b.sessions), len(b.clients)
	b.mu.Unlock()
	l, room := b.lobby, min(mostStrangers, max(fewestStrangers, b.lobby.files-loggedIn))
	var oldest func()
	l.mu.Lock()
	if l.waiting.Add(stranger, turnOut); l.waiting.Len() > room {
		_, oldest, _ = l.waiting.RemoveOldest()
	}
	l.mu.Unlock()
	if oldest == nil {
		return
	}
	if oldest(); files > loggedIn+room+mostClosing {
		time.Sleep(time.Millisecond) // a file is free only once its loop has closed it, and accepting is quicker
	}
}

func (l *lobby) leave(stranger any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting.Remove(stranger)
}

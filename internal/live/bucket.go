package live

import (
	"hash/fnv"
	"maps"
	"sync"
	"time"
)

// prefix begins the name of every key of our own. Its number changes with any layout, or with bucketOf.
const prefix = "tiffin:1:"

const buckets = 16

// Each tag's slot lies in the middle of its own sixteenth of a Cluster's slots, so the buckets spread evenly.
var tags = [buckets]string{"giq", "mws", "kld", "arf", "dni", "eoi", "rvn", "acd", "gxm", "eow", "rvp", "acz", "gio", "fho", "ceb", "arx"}

func bucketOf(rider string) int {
	hash := fnv.New32a()
	hash.Write([]byte(rider))
	sum := hash.Sum32()
	return int((sum ^ sum>>16) % buckets)
}

// A bucket is this node's side of the riders whose records share a slot, so that one script can write them all.
type bucket struct {
	// key holds the epoch, and as a channel tells who was forgotten. With an id after it, it is that rider's record
	// and channel.
	key     string
	moves   queue[move]
	changes queue[lookup] // riders who gained a watcher, or lost their last
	epoch   int64         // as the bucket's link last saw it

	watchedMu sync.RWMutex
	watched   map[string]audience

	recentMu sync.Mutex
	recent   map[string]spot // what to write again if Redis loses it
}

func newBucket(tag string) *bucket {
	return &bucket{key: prefix + "{" + tag + "}:", watched: map[string]audience{}, recent: map[string]spot{}}
}

func (b *bucket) watch(rider string, w watch) {
	b.watchedMu.Lock()
	b.watched[rider] = b.watched[rider].with(w)
	b.watchedMu.Unlock()
	b.changes.put(lookup{rider: rider})
}

func (b *bucket) unwatch(rider string, w Watcher) {
	b.watchedMu.Lock()
	defer b.watchedMu.Unlock()
	if b.watched[rider] = b.watched[rider].without(w); len(b.watched[rider]) == 0 {
		delete(b.watched, rider)
		b.changes.put(lookup{rider: rider})
	}
}

func (b *bucket) audience(rider string) audience {
	b.watchedMu.RLock()
	defer b.watchedMu.RUnlock()
	return b.watched[rider]
}

func (b *bucket) everyoneWatched() (riders []lookup) {
	b.watchedMu.RLock()
	defer b.watchedMu.RUnlock()
	for rider := range b.watched {
		riders = append(riders, lookup{rider: rider})
	}
	return riders
}

// show tells the position in a record to the watchers of the orders in that same record. So a right ends when Redis
// hears of it, whether or not this node has.
func (b *bucket) show(rider string, rec *record) {
	if rec.cell != noCell {
		b.audience(rider).only(func(w watch) bool { return rec.lists(w.order) }).tell(rec.fix)
	}
}

// recentFor is how long a node can restore a position: as far back as a new order's watchers may look.
const recentFor = 15 * time.Minute

func (b *bucket) remember(rider string, s spot) {
	b.recentMu.Lock()
	defer b.recentMu.Unlock()
	if s.rank() > b.recent[rider].rank() {
		b.recent[rider] = s
	}
}

func (b *bucket) pruneRecent(now time.Time) {
	oldest := now.Add(-recentFor).UnixMilli()
	b.recentMu.Lock()
	defer b.recentMu.Unlock()
	maps.DeleteFunc(b.recent, func(_ string, s spot) bool { return s.fix.TS < oldest })
}

// replay queues again the recent positions, and what was recently forgotten.
func (b *bucket) replay() {
	b.recentMu.Lock()
	defer b.recentMu.Unlock()
	for rider, s := range b.recent {
		b.moves.put(move{rider, s})
	}
}

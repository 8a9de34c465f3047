package live

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"tiffin/internal/need"
	"tiffin/internal/wire"
)

// refills checks that after lose the index comes back by itself, although no rider says anything.
func refills(p *pair, lose func()) {
	const riders = 48 // some in every bucket
	var screens []*screen
	for i := range riders {
		id := fmt.Sprint(i)
		p.set(p.a, working(id, 1, "o"))
		p.move(p.a, id, at(vizag, 1))
		screens = append(screens, p.watch(id, "next"))
		p.roster.commit(working(id, 2, "next")) // which only a refill can find out
	}
	lose()
	for _, s := range screens {
		p.sees(s, at(vizag, 1))
	}
	eventually(p, "the sets are full", func() bool { return p.redis.ZCard(p.Context(), onShiftHere).Val() == riders })
	for i, s := range screens {
		p.a.Move(fmt.Sprint(i), at(vizag, 2))
		p.sees(s, at(vizag, 2))
	}
}

func TestAnEmptiedRedisRefills(t *testing.T) {
	t.Parallel()
	p := onRedis(t, need.Redis(t).URL)
	refills(p, p.empty)
}

func TestARestartedRedisRefills(t *testing.T) {
	t.Parallel()
	server := need.Redis(t)
	p := onRedis(t, server.URL)
	refills(p, func() { server.Kill(t); server.Start(t) })
}

func TestARestartedClusterRefills(t *testing.T) {
	t.Parallel()
	servers := need.RedisCluster(t)
	refills(onRedis(t, servers[0].URL), func() {
		for _, server := range servers {
			server.Kill(t)
			server.Start(t)
		}
	})
}

func TestWhatWasQueuedWhileRedisWasAwayArrives(t *testing.T) {
	t.Parallel()
	server := need.Redis(t)
	p := onRedis(t, server.URL)
	s := p.watch("r", "o")
	server.Kill(t)
	for ms := range int64(10_000) {
		p.a.Move("r", at(vizag, ms))
	}
	if p.a.Flush(t.Context()) == nil || p.a.SetStatus(t.Context(), working("r", 1, "o")) == nil {
		t.Fatal("a write succeeded without Redis")
	}
	p.roster.commit(working("r", 1, "o"))
	eventually(t, "only the newest fix waits", func() bool { return p.a.(*Redis).bucket("r").moves.size() == 1 })
	server.Start(t)
	p.sees(s, at(vizag, 9999))
}

func TestOldDataIsNotBelieved(t *testing.T) {
	t.Parallel()
	server := need.Redis(t)
	p := onRedis(t, server.URL)
	p.set(p.a, working("r", 1, "lost"))
	p.move(p.a, "r", at(vizag, 1))
	must(t, p.redis.Save(t.Context()).Err())
	p.set(p.a, working("r", 2, "gained"))
	lost, gained := p.watch("r", "lost"), p.watch("r", "gained")

	p.roster.change(func() { p.roster.away = true })
	server.Kill(t)
	server.Start(t)
	p.a.Move("r", at(vizag, 2))
	eventually(t, "the fix is written", func() bool { return p.a.Flush(t.Context()) == nil })
	eventually(t, "the roster is asked twice", func() (twice bool) {
		p.roster.change(func() { twice = p.roster.refused >= 2 })
		return twice
	})
	equal(t, "sets while in doubt", p.sets(), "[][]")

	p.roster.change(func() { p.roster.away = false })
	p.sees(gained, at(vizag, 2))
	p.missed(lost, at(vizag, 2))
}

func TestALateStatusDoesNotFillAnEmptyRedis(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	p.set(p.a, working("r", 2, "o"))
	p.empty()
	p.set(p.b, working("r", 1))
	p.move(p.a, "r", at(vizag, 1))
	equal(t, "sets", p.sets(), "[r][]")
}

func TestAStatusReadBeforeALossIsNotBelieved(t *testing.T) {
	p := onRedis(t, need.Redis(t).URL)
	p.roster.onRead = func() {
		p.roster.riders["r"] = working("r", 2, "o")
		p.empty()
	}
	p.roster.commit(working("r", 1))
	if p.a.SetStatus(t.Context(), working("r", 1)) == nil {
		t.Error("a status that was overtaken was said to hold")
	}
	p.move(p.a, "r", at(vizag, 1))
	eventually(t, "the rider is busy", func() bool { return p.sets() == "[r][]" })
}

func TestAForgottenPositionIsNotRestored(t *testing.T) {
	t.Parallel()
	p := onRedis(t, need.Redis(t).URL)
	p.set(p.a, working("gone", 1), working("kept", 1))
	p.move(p.a, "gone", at(vizag, 1))
	p.move(p.a, "kept", at(vizag, 1))
	b := p.a.(*Redis).bucket("gone")
	eventually(t, "both nodes listen", func() bool { return p.redis.PubSubShardNumSub(t.Context(), b.key).Val()[b.key] == 2 })
	must(t, p.b.Forget(t.Context(), "gone", later+1))
	p.b.(*Redis).Close() // so it is up to the node that wrote the position
	eventually(t, "the other node has heard", func() bool {
		b.recentMu.Lock()
		defer b.recentMu.Unlock()
		return b.recent["gone"].cell == noCell
	})

	p.empty()
	eventually(t, "both records are back", func() bool {
		return p.redis.Exists(t.Context(), b.key+"gone").Val() == 1 && p.position("kept") == at(vizag, 1)
	})
	p.move(p.a, "gone", at(vizag, 1))
	equal(t, "position", p.position("gone"), wire.Fix{})
}

func TestWatchersFollowASlotThatMoves(t *testing.T) {
	t.Parallel()
	p := onRedis(t, need.RedisCluster(t)[0].URL)
	ctx, cluster := t.Context(), p.redis.(*redis.ClusterClient)
	p.set(p.a, working("r", 1, "o"))
	s := p.watch("r", "o")
	p.move(p.a, "r", at(vizag, 1))
	p.sees(s, at(vizag, 1))

	b := bucketOf("r")
	key := newBucket(tags[b]).key
	from, err := cluster.MasterForKey(ctx, key)
	must(t, err)
	to, err := cluster.MasterForKey(ctx, newBucket(tags[(b+buckets/2)%buckets]).key)
	must(t, err)
	slot, fromID, toID := from.ClusterKeySlot(ctx, key).Val(), from.ClusterMyID(ctx).Val(), to.ClusterMyID(ctx).Val()
	host, port, _ := net.SplitHostPort(to.Options().Addr)
	must(t, to.Do(ctx, "cluster", "setslot", slot, "importing", fromID).Err())
	must(t, from.Do(ctx, "cluster", "setslot", slot, "migrating", toID).Err())
	must(t, from.Do(ctx, "migrate", host, port, key, 0, 60_000).Err())
	p.a.Move("r", at(vizag, 2))
	if p.a.Flush(ctx) == nil {
		t.Error("a bucket that is on two servers was written")
	}
	must(t, from.Do(ctx, "migrate", host, port, key+"r", 0, 60_000).Err())
	must(t, to.Do(ctx, "cluster", "setslot", slot, "node", toID).Err())
	must(t, from.Do(ctx, "cluster", "setslot", slot, "node", toID).Err())

	p.sees(s, at(vizag, 2))
	p.a.Move("r", at(vizag, 3))
	p.sees(s, at(vizag, 3))
}

// direct talks to one server of a Cluster, and follows no redirection.
func direct(t *testing.T, s *need.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.Addr})
	t.Cleanup(func() { client.Close() })
	return client
}

// riderIn is on the first master for the first bucket, and on the last for the last.
func riderIn(bucket int) string {
	for i := 0; ; i++ {
		if rider := fmt.Sprint("r", i); bucketOf(rider) == bucket {
			return rider
		}
	}
}

func TestAShardThatIsAwayHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	masters := need.RedisCluster(t)
	for _, master := range masters {
		must(t, direct(t, master).ConfigSet(t.Context(), "cluster-require-full-coverage", "no").Err())
		must(t, direct(t, master).ConfigSet(t.Context(), "cluster-node-timeout", "3000").Err())
	}
	p := onRedis(t, masters[1].URL)
	cutOff, served := riderIn(0), riderIn(buckets-1)
	p.set(p.a, working(served, 1, "o"))
	s := p.watch(served, "o")
	masters[0].Kill(t)
	ms := int64(0)
	eventually(t, "both nodes know that the master has failed", func() bool {
		known := p.a.(*Redis).layout(t.Context())[0]+p.b.(*Redis).layout(t.Context())[0] == ""
		ms++
		p.a.Move(cutOff, at(vizag, ms))
		p.a.Move(served, at(vizag, ms))
		p.sees(s, at(vizag, ms))
		return known
	})
}

func TestWatchersFollowAFailover(t *testing.T) {
	t.Parallel()
	masters := need.RedisCluster(t)
	p := onRedis(t, masters[0].URL)
	_, busPort, _ := net.SplitHostPort(need.Address(t))
	spare := need.Redis(t, "cluster-enabled=yes", "cluster-port="+busPort)
	ctx, master, replica := t.Context(), direct(t, masters[0]), direct(t, spare)
	host, port, _ := net.SplitHostPort(spare.Addr)
	must(t, master.ConfigSet(ctx, "repl-diskless-sync-delay", "0").Err())
	must(t, master.Do(ctx, "cluster", "meet", host, port, busPort).Err())
	eventually(t, "the replica knows every slot", func() bool { return strings.Contains(replica.ClusterInfo(ctx).Val(), "cluster_slots_ok:16384") })
	eventually(t, "the replica has joined", func() bool { return replica.ClusterReplicate(ctx, master.ClusterMyID(ctx).Val()).Err() == nil })
	eventually(t, "the replica has the data", func() bool { return strings.Contains(replica.Info(ctx).Val(), "master_link_status:up") })
	for _, other := range masters[1:] {
		client := direct(t, other)
		eventually(t, "the replica is known", func() bool { return strings.Contains(client.ClusterNodes(ctx).Val(), "slave") })
	}

	rider := riderIn(0)
	p.set(p.a, working(rider, 1, "lost"))
	p.move(p.a, rider, at(vizag, 1))
	lost, gained := p.watch(rider, "lost"), p.watch(rider, "gained")
	p.sees(lost, at(vizag, 1))
	masters[0].Kill(t)
	p.roster.commit(working(rider, 2, "gained")) // as if the replica had lagged
	p.a.Move(rider, at(vizag, 2))
	must(t, replica.Do(ctx, "cluster", "failover", "takeover").Err())
	p.sees(gained, at(vizag, 2))
	p.missed(lost, at(vizag, 2))
}

package peers_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tiffin/internal/need"
	"tiffin/internal/peers"
)

// join starts a node that answers with its name and the question.
func join(t *testing.T, client redis.UniversalClient, name string) peers.Subject[string, string] {
	bus := peers.New(client)
	subject := bus.Handle("roll", func(q string) string { return name + q })
	ctx, cancel := context.WithCancel(t.Context())
	wait := bus.Start(ctx)
	t.Cleanup(func() { cancel(); wait(); client.Close() })
	return subject
}

func awaitAnswers(t *testing.T, subject peers.Subject[string, string], want ...string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		answers, err := subject.Ask(t.Context(), "!")
		if slices.Sort(answers); slices.Equal(answers, want) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the answers are %v (%v)", answers, err)
		}
	}
}

func TestEachNodeOfTheDeploymentAnswersOnceAlsoAfterRedisRestarts(t *testing.T) {
	server := need.Redis(t)
	dial := func(db int) redis.UniversalClient { return redis.NewClient(&redis.Options{Addr: server.Addr, DB: db}) }
	a := join(t, dial(0), "a")
	join(t, dial(0), "b")
	join(t, dial(1), "another deployment")
	awaitAnswers(t, a, "a!", "b!")
	server.Kill(t)
	if answers, err := a.Ask(t.Context(), "!"); err == nil || !slices.Equal(answers, []string{"a!"}) {
		t.Fatalf("with Redis away the answers are %v (%v)", answers, err)
	}
	server.Start(t)
	awaitAnswers(t, a, "a!", "b!")
}

func TestNodesFindEachOtherOnRedisCluster(t *testing.T) {
	var nodes []peers.Subject[string, string]
	for i, server := range need.RedisCluster(t) {
		nodes = append(nodes, join(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{server.Addr}}), "abc"[i:i+1]))
	}
	for _, node := range nodes {
		awaitAnswers(t, node, "a!", "b!", "c!")
	}
}

func TestANodeThatIsAloneAnswersItself(t *testing.T) {
	awaitAnswers(t, (*peers.Bus)(nil).Handle("roll", func(q string) string { return "a" + q }), "a!")
}

package e2e

import (
	"crypto/rand"
	"slices"
	"testing"

	"tiffin/internal/need"
)

// A deployment is what a tracking test runs against. Riders use one node and watchers the other, and the operator's
// calls go to either. On embedded stores they are the same node.
type deployment struct {
	riders, watchers *node
}

// track runs a tracking test on each kind of deployment, with these extra flags on every node.
func track(t *testing.T, test func(t *testing.T, d deployment), flags ...string) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		n := serve(t, flags...)
		test(t, deployment{n, n})
	})
	t.Run("cluster", func(t *testing.T) { test(t, newCluster(t).start(flags...)) })
}

// A cluster is the real stores of one deployment.
type cluster struct {
	t                       *testing.T
	postgres, kafka, prefix string
	redis                   *need.Server
}

func newCluster(t *testing.T) cluster {
	return cluster{t, need.Database(t), need.SharedKafka(t), rand.Text() + "-", need.Redis(t)}
}

// node archives often, so that history is tested as the mix of archive and journal that it is.
func (c cluster) node(flags ...string) *node {
	return newNode(c.t, slices.Concat([]string{
		"--postgres", c.postgres, "--redis", c.redis.URL, "--kafka", c.kafka,
		"--kafka-prefix", c.prefix, "--kafka-partitions", "2", "--archive-every", "1s",
	}, flags)...)
}

func (c cluster) start(flags ...string) deployment {
	d := deployment{c.node(flags...), c.node(flags...)}
	startAll(d.riders, d.watchers)
	return d
}

// startAll starts nodes at the same moment.
func startAll(nodes ...*node) {
	for _, n := range nodes {
		n.launch()
	}
	for _, n := range nodes {
		n.awaitReady()
	}
}

// restart kills every node, and starts them again.
func (d deployment) restart() {
	d.riders.kill()
	d.watchers.kill()
	startAll(slices.Compact([]*node{d.riders, d.watchers})...)
}

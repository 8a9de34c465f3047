package e2e

import "testing"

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
}

// restart kills every node, and starts them again.
func (d deployment) restart() {
	d.riders.kill()
	d.watchers.kill()
	d.riders.start()
	if d.watchers != d.riders {
		d.watchers.start()
	}
}

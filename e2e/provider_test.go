package e2e

import (
	"strings"
	"testing"
)

func TestPlayMoneyNeverSharesALedgerWithReal(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	use := func(provider string) {
		n.env = []string{
			"TIFFIN_PAYMENTS=" + provider, "TIFFIN_RAZORPAY_URL=http://" + n.http,
			"TIFFIN_RAZORPAY_KEY_ID=rzp_live_1", "TIFFIN_RAZORPAY_KEY_SECRET=k", "TIFFIN_RAZORPAY_WEBHOOK_SECRET=w",
		}
	}
	use("razorpay")
	n.start()
	n.stop()
	use("sandbox") // there is no order yet
	n.start()
	n.openKitchen("k1")
	n.buy("c1", "k1")
	n.stop()
	use("razorpay")
	n.launch()
	eventually(t, "it refuses", func() bool { return strings.Contains(n.log.String(), "orders made with sandbox") })
	if <-n.exited; n.cmd.ProcessState.Success() {
		t.Error("it exited with 0")
	}
}

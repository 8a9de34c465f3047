package trace

import (
	"cmp"
	"context"
	"fmt"

	tiffin "tiffin/mobile-sdk-go"
)

// An app is the replay's side of the SDK. It answers no offer.
type app struct {
	replay  Replay
	first   chan greeting // how the first connection went
	greeted bool
}

type greeting struct {
	onShift bool
	err     error
}

func newApp(p Replay) *app { return &app{replay: p, first: make(chan greeting, 1)} }

// awaitInbox fails at the first refusal: a wrong address or secret is likelier than a passing fault.
func (a *app) awaitInbox(ctx context.Context) (onShift bool, err error) {
	select {
	case g := <-a.first:
		return g.onShift, g.err
	case <-ctx.Done():
		return false, errStopped
	}
}

func (a *app) greet(g greeting) {
	if !a.greeted {
		a.greeted = true
		a.first <- g
	}
}

func (a *app) OnConnection(online bool, detail string) {
	switch {
	case a.greeted && online:
		fmt.Fprintln(a.replay.Progress, "connected again")
	case a.greeted:
		fmt.Fprintln(a.replay.Progress, "trying again:", detail)
	case !online:
		a.greet(greeting{err: fmt.Errorf("cannot connect to %s: %s", a.replay.Server.URL, detail)})
	}
}

func (a *app) OnProblem(p *tiffin.Problem) {
	if p.Kind != "fix" { // which the summary counts
		fmt.Fprintf(a.replay.Progress, "%s: %s\n", cmp.Or(p.Tap, p.Kind), p.Detail)
	}
}

func (a *app) OnRate(_ int64, activity string) { a.greet(greeting{onShift: activity != "off"}) }
func (a *app) Token() (string, error)          { return a.replay.Token() }
func (*app) OnTrip(*tiffin.Trip)               {}
func (*app) OnOffer(*tiffin.Offer)             {}
func (*app) OnNotice(*tiffin.Notice)           {}

package tiffin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"tiffin/mobile-sdk-go/internal/link"
	"tiffin/mobile-sdk-go/internal/outbox"
)

// A RiderListener hears what the server tells a rider.
type RiderListener interface {
	// OnConnection says that the link came up, by "mqtt" or "websocket", or why it is down. The SDK keeps trying.
	OnConnection(online bool, detail string)
	// OnRate says how often the GPS should report. activity is idle, counter, riding or near, or off with an interval of 0.
	OnRate(intervalMillis int64, activity string)
	// OnTrip gives all that the rider carries: on each connection, and whenever it changes.
	OnTrip(trip *Trip)
	// OnOffer is called once for each offer. Answer with Accept or Decline.
	OnOffer(offer *Offer)
	// OnNotice passes on other news, such as an offer that was withdrawn.
	OnNotice(notice *Notice)
	// OnProblem reports a refused tap or fix, or trouble with the outbox.
	OnProblem(problem *Problem)
}

// A Rider is one rider's phone.
type Rider struct {
	id       string
	config   Config
	listener RiderListener
	app      callbacks
	link     *link.Link
	outbox   *outbox.Outbox
	offers   map[string]int64 // those that the app has heard of, with when they expire
	heldRate *rate

	mu       sync.Mutex
	verdicts map[string]int
}

// NewRider opens the rider's outbox in folder, and connects in the background: it needs no network. id is the subject
// of their tokens. Riders who share a phone may share the folder.
func NewRider(config *Config, id, folder string, tokens TokenSource, listener RiderListener) (*Rider, error) {
	l, err := newLink(config, tokens)
	if err := errors.Join(err, checkID("a rider's", id)); err != nil {
		return nil, err
	}
	if folder == "" || listener == nil {
		return nil, errors.New("a folder for the outbox and a RiderListener are required")
	}
	r := &Rider{id: id, config: *config, listener: listener, link: l, offers: map[string]int64{}, verdicts: map[string]int{}}
	name := sha256.Sum256([]byte(id)) // an id may hold what a file's name may not
	if r.outbox, err = outbox.Open(filepath.Join(folder, fmt.Sprintf("%x.outbox", name[:16])), r.outboxTrouble); err != nil {
		return nil, fmt.Errorf("cannot open the outbox: %w", err)
	}
	l.Serve, l.Receive = r.serve, r.receive
	l.Status = func(online bool, detail string) { r.app.post(func() { listener.OnConnection(online, detail) }) }
	l.Start()
	return r, nil
}

func (r *Rider) serve(s *link.Session) error {
	r.outbox.Settle(s.Offset)
	var fixes sync.WaitGroup
	defer fixes.Wait()
	fixes.Go(func() { s.End(r.sendFixes(s)) })
	// The inbox proves that the token is this rider's. With anybody else's, each tap would be refused and lost.
	err := s.Subscribe("riders/" + r.id + "/inbox")
	if err == nil {
		r.sendTaps(s)
	} else if errors.Is(err, link.ErrDenied) {
		err = fmt.Errorf("%w: it is not rider %s's", link.ErrToken, r.id)
	}
	s.End(err)
	return err
}

// stamp takes a time from the app. 0 means now.
func (r *Rider) stamp(at int64) outbox.Stamp {
	if r.config.TrueTimes && at != 0 {
		return outbox.Stamp{Time: at}
	}
	steady := r.link.Clock.Steady(at)
	r.outbox.ClockSet(r.link.Clock.Set())
	return outbox.Stamp{Time: steady, Unsettled: true}
}

func (r *Rider) report(p Problem) { r.app.insist(func() { r.listener.OnProblem(&p) }) }

func (r *Rider) outboxTrouble(err error) {
	p := Problem{Kind: "outbox", Code: "disk", Detail: err.Error()}
	if errors.Is(err, outbox.ErrFull) {
		p.Code = "full"
	}
	r.report(p)
}

// Pending counts the fixes and taps that the server has not yet acknowledged.
func (r *Rider) Pending() int { return r.outbox.Len() }

// Flush waits until nothing is pending. It is never needed for safety: the outbox outlives the app.
func (r *Rider) Flush(timeoutMillis int64) error {
	timeout := time.After(time.Duration(timeoutMillis) * time.Millisecond)
	for {
		changed := r.outbox.Changed()
		if r.Pending() == 0 {
			return nil
		}
		select {
		case <-changed:
		case <-r.link.Done():
			return outbox.ErrClosed
		case <-timeout:
			return fmt.Errorf("%d fixes and taps are still waiting to be sent", r.Pending())
		}
	}
}

// ServerTime is the time now by the server's clock, against which to count down an offer.
func (r *Rider) ServerTime() int64 { return r.link.Clock.Server() }

// NetworkChanged connects afresh at once. Call it when the system reports a new default network.
func (r *Rider) NetworkChanged() { r.link.Restart() }

// Close disconnects. It does not end the shift, and what is pending goes with this rider's next NewRider.
// The listener hears nothing more, except of a problem that had already arisen.
func (r *Rider) Close() {
	r.link.Close()
	r.outbox.Close()
	r.app.close()
}

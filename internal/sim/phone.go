package sim

import (
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"time"

	"tiffin/internal/auth"
	"tiffin/internal/wire"
	sdk "tiffin/mobile-sdk-go"
)

// A phone is a rider's app, built on the SDK. It keeps what the server last said, for the rider to glance at.
type phone struct {
	city *city
	id   string
	app  *sdk.Rider // nil while the phone is dead

	trip     atomic.Pointer[[]wire.Order] // until the rider has seen it
	offer    atomic.Pointer[sdk.Offer]    // likewise
	interval atomic.Int64                 // milliseconds between fixes
	lastFix  atomic.Pointer[time.Time]
}

func (p *phone) switchOn() (err error) {
	if p.app == nil {
		p.app, err = sdk.NewRider(&sdk.Config{URL: p.city.API, MQTT: p.city.MQTT, TrueTimes: true}, p.id, p.city.Folder, p, p)
	}
	return err
}

func (p *phone) switchOff() {
	if p.app != nil {
		p.app.Close()
		p.app = nil
	}
}

func (p *phone) record(f wire.Fix) error {
	return p.app.Record(f.TS, f.Lat, f.Lon, float64(f.Acc), float64(f.Speed), float64(f.Bearing))
}

// report takes a fix, if one is due. It is called about once a second.
func (p *phone) report(b *bike) error {
	now, interval := time.Now(), time.Duration(p.interval.Load())*time.Millisecond
	if !b.arrived() { // the server would let a free rider go a block or two, and the map would cut the corners
		interval = min(interval, 4*time.Second)
	}
	if last := p.lastFix.Load(); interval == 0 || last != nil && now.Sub(*last) < interval-time.Second/2 {
		return nil
	}
	p.lastFix.Store(&now)
	p.city.fixes.Add(1)
	return p.record(read(b, now))
}

// takenAt is when the fix with this ts was taken: to better than a millisecond, if it is the last one.
func (p *phone) takenAt(ts int64) time.Time {
	if last := p.lastFix.Load(); last != nil && last.UnixMilli() == ts {
		return *last
	}
	return time.UnixMilli(ts)
}

func (p *phone) Token() (string, error)          { return p.city.client.Token(auth.Rider, p.id) }
func (p *phone) OnRate(interval int64, _ string) { p.interval.Store(interval) }
func (p *phone) OnOffer(offer *sdk.Offer)        { p.offer.Store(offer) }
func (*phone) OnConnection(bool, string)         {}
func (*phone) OnNotice(*sdk.Notice)              {}

func (p *phone) OnTrip(trip *sdk.Trip) {
	orders := make([]wire.Order, trip.OrderCount())
	for i := range orders {
		_ = json.Unmarshal([]byte(trip.Order(i).JSON), &orders[i]) // the server wrote it from this type
	}
	p.trip.Store(&orders)
}

// OnProblem lets refusals pass: some fixes are meant to be suspect, and the user may cancel or reassign any order.
func (p *phone) OnProblem(problem *sdk.Problem) {
	if problem.Kind == "outbox" {
		slog.Warn("a simulated phone cannot save", "rider", p.id, "error", problem.Detail)
	}
}

package surge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"tiffin/dispatch"
	"tiffin/internal/database"
	"tiffin/internal/lease"
	"tiffin/internal/periodic"
)

// every is the time between two pictures.
func (s Settings) every() time.Duration { return min(s.Smoothing/18, 30*time.Second) }

// Run takes pictures until ctx ends. A census reads every rider, so a large fleet's gets a fiftieth of the time.
func (s *Service) Run(ctx context.Context, l lease.Lease) {
	var (
		trouble periodic.Trouble
		next    time.Time
	)
	periodic.Run(ctx, s.every(), func() {
		if start := s.Now(); !start.Before(next) {
			trouble.Report(ctx, "cannot measure stress; zones will turn calm", s.Step(ctx, l))
			next = start.Add(min(50*s.Now().Sub(start), staleAfter/3))
		}
	})
}

// Step takes one picture, shares it, and tells idle riders where they are needed.
func (s *Service) Step(ctx context.Context, l lease.Lease) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := s.reread(ctx); err != nil { // another owner may have taken the last one
		return err
	}
	now := s.Now()
	c, err := s.takeCensus(ctx, now)
	if err != nil {
		return err
	}
	p := s.view.Load().after(c.tallies, now.UnixMilli(), s.Settings)
	if err := l.Write(ctx, func(tx database.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO surge_picture (id, at, picture) VALUES (1, $1, $2)
			ON CONFLICT (id) DO UPDATE SET at = $1, picture = $2`, p.At, database.JSON{Of: p})
		return err
	}); err != nil {
		return err
	}
	s.show(p)
	s.Dispatcher.Advise(ctx, s.advice(p, c, now))
	return nil
}

// advice calls to each zone with a lever pulled, worst first, the nearest idle riders from clearly calmer zones: one for
// each order that has none.
func (s *Service) advice(p picture, c census, now time.Time) (advice []dispatch.Advice) {
	for _, z := range slices.SortedFunc(maps.Keys(c.waiting), func(a, b Zone) int {
		return cmp.Or(cmp.Compare(p.Zones[b].Stress, p.Zones[a].Stress), a.compare(b))
	}) {
		in, pickups := s.conditions(z, now), c.waiting[z]
		if in.level == Calm {
			continue
		}
		var near []idler
		for other := range z.around(min(s.Reach, catchment)) {
			if other != z && p.Zones[other].Stress <= in.Stress*(1-slack) {
				near = append(near, c.idle[other]...)
			}
		}
		slices.SortFunc(near, func(a, b idler) int {
			return cmp.Or(cmp.Compare(a.at.MetresTo(pickups[0]), b.at.MetresTo(pickups[0])), cmp.Compare(a.id, b.id))
		})
		for i, rider := range near[:min(len(near), len(pickups))] {
			advice = append(advice, dispatch.Advice{Rider: rider.id, From: rider.at, To: pickups[i], Text: "riders are needed near this place", SurgeFee: in.fee})
			from := ZoneAt(rider.at)
			c.idle[from] = slices.DeleteFunc(c.idle[from], func(other idler) bool { return other == rider })
		}
	}
	return advice
}

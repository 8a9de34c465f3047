package dispatch

import (
	"context"
	"time"

	"tiffin/dispatch/planner"
	"tiffin/internal/database"
)

const rememberMisses = time.Hour

// misses are the recent offers that were declined or left to expire.
type misses struct {
	byOrder map[string]map[string]refusal // and then by rider
	weight  map[string]float64            // by rider: each counts 1 at first, and fades
}

// A refusal keeps an order from a rider: at least until its rest is over, and as long as others may take it.
type refusal struct {
	at    time.Time
	rest  time.Duration
	count int
}

// again doubles the rest each time, so a lone rider is asked again without being pestered. Somebody who said no gets
// longer than somebody who may not have been looking.
func (r refusal) again(outcome Outcome, at time.Time, offerFor time.Duration) refusal {
	first := offerFor / 2
	if outcome == declined {
		first = 3 * offerFor
	}
	return refusal{later(at, r.at), min(max(first, 2*r.rest), longestRest(offerFor)), r.count + 1}
}

func longestRest(offerFor time.Duration) time.Duration { return 15 * offerFor }

func (d *Dispatcher) readMisses(ctx context.Context) (misses, error) {
	m, now, counted := misses{map[string]map[string]refusal{}, map[string]float64{}}, time.Now(), map[string]bool{}
	note := func(pair planner.Pair, outcome Outcome, at time.Time) {
		if m.byOrder[pair.Order] == nil {
			m.byOrder[pair.Order] = map[string]refusal{}
		}
		m.byOrder[pair.Order][pair.Rider] = m.byOrder[pair.Order][pair.Rider].again(outcome, at, d.OfferFor)
	}
	for _, pair := range d.memory.taken.Keys() { // what was taken off a rider is not handed straight back
		if at, _ := d.memory.taken.Peek(pair); now.Sub(at) < longestRest(d.OfferFor) {
			note(pair, declined, at)
		} else {
			d.memory.taken.Remove(pair)
		}
	}
	return m, database.Each(ctx, d.DB, func(row database.Row) error {
		var (
			offer   string
			pair    planner.Pair
			outcome Outcome
			closed  int64
		)
		if err := row.Scan(&offer, &pair.Rider, &pair.Order, &outcome, &closed); err != nil {
			return err
		}
		at := time.UnixMilli(closed)
		if note(pair, outcome, at); !counted[offer] {
			counted[offer] = true
			m.weight[pair.Rider] += max(0, 1-float64(now.Sub(at))/float64(rememberMisses))
		}
		return nil
	}, `SELECT id, rider, order_id, outcome, closed_at FROM offers JOIN offered ON offer_id = id
		WHERE outcome IN ('declined', 'expired') AND closed_at > $1 ORDER BY closed_at`, now.Add(-rememberMisses).UnixMilli())
}

// reluctance is a third after one miss, and a half after two.
func (m misses) reluctance(rider string) float64 { return m.weight[rider] / (m.weight[rider] + 2) }

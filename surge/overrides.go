package surge

import (
	"context"
	"maps"
	"time"

	"tiffin/internal/database"
)

// An Override sets a zone's levers by hand, whatever its stress.
type Override struct {
	Level  Level  `json:"level"`
	Paused bool   `json:"paused"`
	Until  int64  `json:"until"`
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// A decision is a zone's new override. One that has run out removes the old.
type decision struct {
	Zone     Zone     `json:"zone"`
	Override Override `json:"override"`
}

// decide returns once every node acts on the decision.
func (s *Service) decide(ctx context.Context, d decision) error {
	err := s.DB.Exec(ctx, `INSERT INTO surge_overrides (zone, ends_at, override) VALUES ($1, $2, $3)
			ON CONFLICT (zone) DO UPDATE SET ends_at = $2, override = $3`, d.Zone.String(), d.Override.Until, database.JSON{Of: d.Override})
	if err == nil {
		_, _ = s.overridden.Ask(ctx, d) // a node that misses it reads it at its next refresh
	}
	return err
}

func (s *Service) setOverride(d decision) bool {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	v, overrides := *s.view.Load(), map[Zone]Override{}
	maps.Copy(overrides, v.overrides)
	overrides[d.Zone], v.overrides = d.Override, overrides
	s.view.Store(&v)
	return true
}

func readOverrides(ctx context.Context, q database.Querier, now time.Time) (map[Zone]Override, error) {
	overrides := map[Zone]Override{}
	return overrides, database.Each(ctx, q, func(row database.Row) error {
		var (
			id []byte
			d  decision
		)
		if err := row.Scan(&id, database.JSON{Of: &d.Override}); err != nil {
			return err
		}
		err := d.Zone.UnmarshalText(id)
		overrides[d.Zone] = d.Override
		return err
	}, `SELECT zone, override FROM surge_overrides WHERE ends_at > $1`, now.UnixMilli())
}

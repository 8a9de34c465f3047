package surge

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/paulmach/orb/maptile"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// Serve adds the routes, which every node answers.
func (s *Service) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "get-zones", Method: http.MethodGet, Path: "/v1/zones", Summary: "Each zone's stress, and the levers in force",
		Description: "Zones with nothing in or beside them are left out. With lat and lon, the answer is that place's zone alone.",
	}, api.Staff, s.getZones)
	a.Route(huma.Operation{
		OperationID: "put-override", Method: http.MethodPut, Path: "/v1/zones/{id}/override", Summary: "Set a zone's levers by hand, for a time",
	}, api.Staff, func(ctx context.Context, who auth.Identity, in *api.Call[Overriding]) (*api.Answer[ZoneReport], error) {
		until := s.Now().Add(time.Duration(in.Body.Minutes) * time.Minute).UnixMilli()
		return s.override(ctx, in.ID, Override{in.Body.Level, in.Body.Paused, until, who.ID, in.Body.Reason})
	})
	a.Route(huma.Operation{
		OperationID: "delete-override", Method: http.MethodDelete, Path: "/v1/zones/{id}/override", Summary: "Leave a zone's levers to its stress again",
	}, api.Staff, func(ctx context.Context, _ auth.Identity, in *api.Path) (*api.Answer[ZoneReport], error) {
		return s.override(ctx, in.ID, Override{})
	})
}

// Overriding asks for an override.
type Overriding struct {
	Level   Level  `json:"level" minimum:"0" maximum:"5" doc:"How many levers to pull: batch, shrink, throttle, fee, promise."`
	Paused  bool   `json:"paused,omitempty" doc:"Take no orders from the zone's restaurants."`
	Minutes int    `json:"minutes" minimum:"1" maximum:"1440"`
	Reason  string `json:"reason,omitempty" maxLength:"200"`
}

func (s *Service) override(ctx context.Context, id api.ID, o Override) (*api.Answer[ZoneReport], error) {
	var z Zone
	if z.UnmarshalText([]byte(id)) != nil || z.Z != zoneZoom {
		return nil, api.Fail(http.StatusNotFound, "there is no zone with this id; GET /v1/zones?lat=&lon= names that of a place")
	}
	err := s.decide(ctx, decision{z, o})
	return &api.Answer[ZoneReport]{Body: s.report(z, s.Now())}, err
}

// Zones are all that have something to show.
type Zones struct {
	Stale bool         `json:"stale" doc:"Stress has not been measured for 2 minutes, so only overrides are in force."`
	Zones []ZoneReport `json:"zones" nullable:"false"`
}

// A ZoneReport is a zone as agents see it.
type ZoneReport struct {
	ID       string     `json:"id"`
	Bounds   [4]float64 `json:"bounds" doc:"West, south, east, north."`
	Stress   float64    `json:"stress" doc:"Demand against supply, smoothed. At 1, riders are fully booked."`
	Level    Level      `json:"level" doc:"How many levers are in force."`
	Orders   int        `json:"orders" doc:"Open ones from its restaurants."`
	Riders   int        `json:"riders" doc:"On shift in it."`
	SurgeFee int64      `json:"surge_fee,omitempty"`
	Levers   []Lever    `json:"levers" nullable:"false"`
	Why      string     `json:"why"`
	Override *Override  `json:"override,omitempty"`
}

type placeQuery struct {
	Lat float64 `query:"lat" minimum:"-85.05112878" maximum:"85.05112878"`
	Lon float64 `query:"lon" minimum:"-180" maximum:"180"`
}

func (s *Service) getZones(_ context.Context, _ auth.Identity, in *placeQuery) (*api.Answer[Zones], error) {
	if math.IsNaN(in.Lat + in.Lon) {
		return nil, api.Fail(http.StatusUnprocessableEntity, "lat and lon must be numbers")
	}
	all := s.Zones
	if *in != (placeQuery{}) {
		all = func() Zones { return s.reports(ZoneAt(wire.Place(*in))) }
	}
	return &api.Answer[Zones]{Body: all()}, nil
}

// Zones reports on the zones.
func (s *Service) Zones() Zones { return s.reports(s.listed(s.Now())...) }

// listed are the zones that have something to show.
func (s *Service) listed(at time.Time) []Zone {
	v, now := s.view.Load(), at.UnixMilli()
	var zones []Zone
	if !v.stale(now) {
		zones = slices.Collect(maps.Keys(v.Zones))
	}
	for z, o := range v.overrides {
		if now < o.Until {
			zones = append(zones, z)
		}
	}
	slices.SortFunc(zones, Zone.compare)
	return slices.Compact(zones)
}

func (s *Service) reports(zones ...Zone) Zones {
	now := s.Now()
	all := Zones{s.view.Load().stale(now.UnixMilli()), make([]ZoneReport, len(zones))}
	for i, z := range zones {
		all.Zones[i] = s.report(z, now)
	}
	return all
}

func (s *Service) report(z Zone, now time.Time) ZoneReport {
	c, b := s.conditions(z, now), maptile.Tile(z).Bound()
	return ZoneReport{
		ID: z.String(), Bounds: [4]float64{b.Left(), b.Bottom(), b.Right(), b.Top()}, Stress: math.Round(c.Stress*100) / 100,
		Level: c.level, Orders: c.Orders, Riders: c.Riders, SurgeFee: c.fee, Levers: c.describe(), Why: s.why(c), Override: c.override,
	}
}

func (s *Service) why(c conditions) string {
	work := fmt.Sprintf("Riders around here have %.0f minutes of work each, and can finish %.0f while a new order cooks.", c.Load*booked.Minutes(), booked.Minutes())
	switch {
	case c.override != nil:
		return fmt.Sprintf("Set by %s. Stress alone would pull %d of the levers.", c.override.By, c.Level)
	case c.none:
		return "No rider within reach is on shift, so no restaurant here is listed."
	case c.Load == 0 && c.level == Calm:
		return "There are no orders around here, or no riders to compare them with."
	case !s.Levers:
		return work + " Levers are turned off."
	case c.level == Calm:
		return work
	}
	return fmt.Sprintf("%s Stress passed %.2f, and the last lever is let go below %.2f.", work, s.From[c.level-1], s.From[c.level-1]*(1-slack))
}

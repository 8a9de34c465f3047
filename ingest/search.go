package ingest

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"time"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/live"
	"tiffin/internal/roads"
	"tiffin/internal/wire"
)

// mostTimed bounds how many riders a search times beyond those that it was asked for.
const mostTimed = 1000

type search struct {
	index live.Index
	roads *roads.Router
}

type searchInput struct {
	Lat    float64 `query:"lat" required:"true" minimum:"-90" maximum:"90"`
	Lon    float64 `query:"lon" required:"true" minimum:"-180" maximum:"180"`
	Radius float64 `query:"radius_m" default:"5000" minimum:"0" maximum:"20100000"`
	Limit  int     `query:"limit" default:"20" minimum:"1" maximum:"10000"`
	Status string  `query:"status" default:"free" enum:"free,on_shift"`
}

// Found are the riders that a search found, the soonest to get there first.
type Found struct {
	Riders []Timed `json:"riders" nullable:"false"`
}

// A Timed is a rider that a search found.
type Timed struct {
	live.Nearby
	Seconds float64 `json:"duration_s" doc:"The ride to the place. distance_m is the straight line."`
}

func (s search) findRiders(ctx context.Context, _ auth.Identity, in *searchInput) (*api.Answer[Found], error) {
	if math.IsNaN(in.Lat + in.Lon + in.Radius) { // NaN passes every minimum and maximum
		return nil, api.Fail(http.StatusUnprocessableEntity, "lat, lon and radius_m must be numbers")
	}
	q := live.Query{
		Lat: in.Lat, Lon: in.Lon, Radius: in.Radius, Limit: in.Limit,
		OnlyFree: in.Status == "free", Now: time.Now().UnixMilli(),
	}
	if s.roads.Graph() != nil {
		q.Limit += min(2*in.Limit+20, mostTimed)
	}
	near, err := s.index.Nearest(ctx, q)
	if err != nil {
		return nil, err
	}
	riders := s.soonest(near, q.Place)[:min(len(near), in.Limit)]
	// The index knows only straight lines, so it is asked again for all who are near enough to be sooner.
	if len(near) == q.Limit && q.Limit < in.Limit+mostTimed && s.roads.Graph() != nil {
		if reach := s.roads.Reach(riders[in.Limit-1].Seconds); reach > near[len(near)-1].Distance {
			q.Radius, q.Limit = min(q.Radius, reach), in.Limit+mostTimed
			if near, err = s.index.Nearest(ctx, q); err != nil {
				return nil, err
			}
			riders = s.soonest(near, q.Place)[:min(len(near), in.Limit)]
		}
	}
	return &api.Answer[Found]{Body: Found{riders}}, nil
}

func (s search) soonest(near []live.Nearby, to wire.Place) []Timed {
	places, riders := make([]wire.Place, len(near)), make([]Timed, len(near))
	for i, rider := range near {
		places[i] = rider.Position.Place
	}
	for i, ride := range s.roads.Table(places, []wire.Place{to}) {
		riders[i] = Timed{near[i], float64(ride.Milliseconds()) / 1000}
	}
	slices.SortStableFunc(riders, func(a, b Timed) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return riders
}

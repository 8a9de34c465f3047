package history

import (
	"cmp"
	"context"
	"iter"
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/roads"
	"tiffin/internal/snap"
	"tiffin/internal/wire"
)

const (
	longestGap = int64(10 * time.Minute / time.Millisecond) // across a longer one, nobody can say which way the rider went
	mostFixes  = 250_000                                    // a fix every second of three days
)

// Ridden is the way that a rider went.
type Ridden struct {
	Metres   float64 `json:"distance_m"`
	OffRoad  float64 `json:"off_road_m" doc:"The part of that which follows no road."`
	Geometry Lines   `json:"geometry"`
	Gaps     []Gap   `json:"gaps" nullable:"false" doc:"Over 10 minutes without a fix, or a jump that nobody can have ridden. A new line begins after each, and the distance leaves them out."`
}

// Lines are GeoJSON.
type Lines struct {
	Type        string         `json:"type" enum:"MultiLineString"`
	Coordinates [][][2]float64 `json:"coordinates" nullable:"false" doc:"Longitude first."`
}

// A Gap lies between two fixes.
type Gap struct {
	From   int64   `json:"from"`
	To     int64   `json:"to"`
	Metres float64 `json:"straight_m"`
}

// ServeRides adds the route that matches a history to the roads.
func ServeRides(a *api.API, store Store, matcher *snap.Matcher) {
	a.Route(huma.Operation{
		OperationID: "get-ridden", Method: http.MethodGet, Path: "/v1/riders/{id}/route", Summary: "The way that a rider went, and its length",
		Description: "Suspect fixes are left out. Without roads, the line joins the fixes.", Metadata: api.Audited,
	}, api.Staff, func(ctx context.Context, _ auth.Identity, in *Span) (*api.Answer[Ridden], error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		ridden, err := match(ctx, matcher.Ride(), store.History(ctx, string(in.ID), int64(in.From), int64(in.To)))
		return &api.Answer[Ridden]{Body: ridden}, err
	})
}

func match(ctx context.Context, ride *snap.Ride, entries iter.Seq2[wire.Entry, error]) (Ridden, error) {
	ridden := Ridden{Geometry: Lines{"MultiLineString", [][][2]float64{}}, Gaps: []Gap{}}
	var (
		last  wire.Fix
		count int
	)
	for e, err := range entries {
		switch count++; {
		case err != nil || ctx.Err() != nil:
			return Ridden{}, cmp.Or(err, ctx.Err())
		case count > mostFixes:
			return Ridden{}, api.Fail(http.StatusUnprocessableEntity, "there are over 250,000 fixes between from and to; ask for a day at a time")
		case e.Verdict == wire.Suspect:
			continue
		// Sound fixes disagree where the judge has re-anchored a rider. Nobody rode that jump.
		case last.TS != 0 && (e.Fix.TS-last.TS > longestGap || !wire.Agree(last, e.Fix)):
			ridden.add(ride)
			ridden.Gaps = append(ridden.Gaps, Gap{last.TS, e.Fix.TS, math.Round(last.MetresTo(e.Fix.Place))})
			ride.Reset()
		}
		last = e.Fix
		ride.Add(last)
	}
	ridden.add(ride)
	return ridden, nil
}

func (r *Ridden) add(ride *snap.Ride) {
	if line, metres, offRoad := ride.Line(); len(line) > 1 {
		r.Metres, r.OffRoad = r.Metres+math.Round(metres), r.OffRoad+math.Round(offRoad)
		r.Geometry.Coordinates = append(r.Geometry.Coordinates, roads.Coordinates(line))
	}
}

package roads

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/wire"
)

// Serve adds the route that finds routes. It tells nothing of any rider or order, so every role may call it.
func (r *Router) Serve(a *api.API) {
	a.Route(huma.Operation{
		OperationID: "get-route", Method: http.MethodGet, Path: "/v1/route", Summary: "The quickest way between two places",
	}, []auth.Role{auth.Rider, auth.Customer, auth.Restaurant, auth.Agent, auth.Service}, r.getRoute)
}

type routeInput struct {
	From string `query:"from" required:"true" doc:"LAT,LON"`
	To   string `query:"to" required:"true" doc:"LAT,LON"`
}

// Directions are a Route as the API gives it.
type Directions struct {
	Metres   float64    `json:"distance_m"`
	Seconds  float64    `json:"duration_s"`
	Geometry LineString `json:"geometry"`
	OnRoads  bool       `json:"on_roads" doc:"False for an estimate from the straight line."`
}

// A LineString is GeoJSON.
type LineString struct {
	Type        string       `json:"type" enum:"LineString"`
	Coordinates [][2]float64 `json:"coordinates" nullable:"false" doc:"Longitude first."`
}

func (r *Router) getRoute(_ context.Context, _ auth.Identity, in *routeInput) (*api.Answer[Directions], error) {
	from, err := parsePlace("from", in.From)
	if err != nil {
		return nil, err
	}
	to, err := parsePlace("to", in.To)
	if err != nil {
		return nil, err
	}
	return &api.Answer[Directions]{Body: r.Directions(from, to)}, nil
}

// Directions is Route, for the API.
func (r *Router) Directions(from, to wire.Place) Directions {
	route := r.Route(from, to)
	return Directions{tenths(route.Metres), tenths(route.Duration.Seconds()), LineString{"LineString", Coordinates(route.Path)}, route.OnRoads}
}

// Coordinates is a line as GeoJSON has it.
func Coordinates(line []wire.Place) [][2]float64 {
	coordinates := make([][2]float64, len(line))
	for i, p := range line {
		p = p.Rounded()
		coordinates[i] = [2]float64{p.Lon, p.Lat}
	}
	return coordinates
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }

func parsePlace(name, text string) (wire.Place, error) {
	first, second, _ := strings.Cut(text, ",")
	lat, latErr := strconv.ParseFloat(strings.TrimSpace(first), 64)
	lon, lonErr := strconv.ParseFloat(strings.TrimSpace(second), 64)
	place := wire.Place{Lat: lat, Lon: lon}
	if latErr != nil || lonErr != nil || !onMap(place) {
		return place, api.Fail(http.StatusUnprocessableEntity, name+" must be LAT,LON, such as 17.7254,83.3, with a latitude within ±85.05 and a longitude within ±180")
	}
	return place, nil
}

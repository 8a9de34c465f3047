package basemap

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/orb/project"

	"tiffin/internal/api"
)

// format is part of the tiles' URLs. Raise it when the same shapes would be drawn differently.
const format = 1

// A Ground is what the pages draw on: the operator's style, our tiles, or, if it is empty, nothing.
type Ground struct {
	Style   string    `json:"style,omitempty"`
	Tiles   string    `json:"tiles,omitempty"` // relative, as a proxy may have put the server under a path
	MaxZoom int       `json:"maxzoom,omitempty"`
	Bounds  []float64 `json:"bounds,omitempty"`  // of the streets: west, south, east, north
	Horizon orb.Ring  `json:"horizon,omitempty"` // where the sea ends
	OSM     bool      `json:"osm,omitempty"`     // the data is OpenStreetMap's, and needs its credit
}

// Serve tells the pages of the ground.
func (g Ground) Serve(mux *http.ServeMux) {
	text, _ := json.Marshal(g) // our own type, with no NaN in it
	mux.HandleFunc("GET /basemap.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text)
	})
}

// Serve adds the tiles' route, and returns the ground that they make.
func (m *Map) Serve(mux *http.ServeMux) Ground {
	hash := sha256.New()
	hash.Write(m.shapes)
	fmt.Fprint(hash, format, kinds, m.names)
	version := fmt.Sprintf("%x", hash.Sum(nil)[:8])
	mux.Handle("GET /tiles/{z}/{x}/{y}", tiles{m, newPress(m.draw), version})
	northWest, southEast := toDegrees(m.streets.Min), toDegrees(m.streets.Max)
	return Ground{
		Tiles: "tiles/{z}/{x}/{y}?v=" + version, MaxZoom: maxZoom, Horizon: project.Ring(m.horizon.Clone(), toDegrees),
		Bounds: []float64{northWest.Lon(), southEast.Lat(), southEast.Lon(), northWest.Lat()},
	}
}

type tiles struct {
	*Map
	press   *press
	version string
}

func (s tiles) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var t maptile.Tile
	if _, err := fmt.Sscanf(r.URL.Path+"\n", "/tiles/%d/%d/%d\n", &t.Z, &t.X, &t.Y); err != nil || t.Z > maxZoom || !t.Valid() {
		api.Fail(http.StatusNotFound, fmt.Sprintf("there is no such tile; z runs from 0 to %d, and x and y are below 2^z", maxZoom)).ServeHTTP(w, r)
		return
	}
	h, tag := w.Header(), `W/"`+s.version+`"`
	status, content := http.StatusOK, []byte(nil)
	switch {
	case r.Header.Get("If-None-Match") == tag:
		status = http.StatusNotModified
	case s.blank(t):
		status = http.StatusNoContent
	default:
		ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
		defer cancel()
		caller, _, _ := net.SplitHostPort(r.RemoteAddr)
		var err error
		if content, err = s.press.tile(ctx, caller, t); err != nil {
			h.Set("Retry-After", "5")
			api.Fail(http.StatusServiceUnavailable, err.Error()).ServeHTTP(w, r)
			return
		}
	}
	h.Set("ETag", tag)
	h.Set("Vary", "Accept-Encoding")
	h.Set("Cache-Control", "no-cache")
	if r.URL.Query().Get("v") == s.version { // while a cluster changes its extract, a node may be asked for another's
		h.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if status != http.StatusOK {
		w.WriteHeader(status)
		return
	}
	h.Set("Content-Type", "application/vnd.mapbox-vector-tile")
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		h.Set("Content-Encoding", "gzip")
		_, _ = w.Write(content)
	} else if plain, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		_, _ = io.Copy(w, plain)
	}
}

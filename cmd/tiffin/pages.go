package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"time"

	"tiffin/broker"
	"tiffin/internal/basemap"
	"tiffin/web"
)

type mapFlags struct {
	Style string `env:"TIFFIN_MAP_STYLE" group:"Map" name:"map-style" placeholder:"URL" help:"A MapLibre style for the pages, in place of the map drawn from --osm."`
}

// policyHost is what a content security policy can name as a host.
var policyHost = regexp.MustCompile(`^[\w.-]+(:\d+)?$`)

// sources are where the style may load from: its own host, and any that has TLS, for its tiles, glyphs and sprites.
func (f mapFlags) sources() (string, error) {
	if f.Style == "" {
		return "", nil
	}
	style, err := url.Parse(f.Style)
	if err != nil || style.Scheme != "http" && style.Scheme != "https" || !policyHost.MatchString(style.Host) || style.User != nil {
		return "", errors.New("--map-style must look like https://maps.example.com/style.json")
	}
	return "https: " + style.Scheme + "://" + style.Host, nil
}

func (n *node) addPages(ctx context.Context, _ *broker.Config) error {
	sources, err := n.config.Map.sources()
	if err != nil {
		return err
	}
	ground := basemap.Ground{Style: n.config.Map.Style}
	// The pages that draw a map need /mqtt beside them.
	if streets := n.config.streets(); streets != nil && ground.Style == "" && n.config.Stores.has("gateway") {
		start := time.Now()
		m, err := basemap.Load(ctx, streets)
		if err != nil {
			return fmt.Errorf("--osm: %w", err)
		}
		ground = m.Serve(n.routes.Mux)
		ground.OSM = n.config.OSM != ""
		slog.Info("the base map is loaded", "took", time.Since(start).Round(time.Millisecond))
	}
	ground.Serve(n.routes.Mux)
	web.Serve(n.routes.Mux, sources)
	return nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // for --zone, on a system that has no zones

	"tiffin/internal/auth"
	"tiffin/internal/trace"
	"tiffin/internal/wire"
	tiffin "tiffin/mobile-sdk-go"
)

type replayCmd struct {
	File  *os.File `arg:"" help:"A GPX or CSV file, or - for standard input."`
	Rider string   `placeholder:"ID" help:"Who rides (default: the file's name). TIFFIN_TOKEN may hold their token, in place of the server's secret."`
	Speed float64  `placeholder:"N" help:"Send as the ride went, at N times its pace: 1 is real time (default: all at once)."`
	Times string   `enum:"auto,keep,now" default:"auto" help:"keep the file's times, or move them so that the ride ends now. auto keeps them if they lie in the last 7 days and there is no --speed."`
	Zone  string   `placeholder:"NAME" help:"The time zone of times that name none, such as Asia/Kolkata."`
	Dates string   `enum:",dmy,mdy" default:"" placeholder:"ORDER" help:"dmy or mdy: how to read a date such as 03/04/2027."`

	Server apiFlags `embed:""`
	MQTT   string   `group:"Server" placeholder:"URL" help:"The MQTT port: tcp:// or tls:// (default: WebSocket at --http)."`
}

func (c *replayCmd) Run(ctx context.Context) (err error) {
	name := filepath.Base(c.File.Name())
	replay := trace.Replay{
		Server: tiffin.Config{URL: c.Server.api(), MQTT: c.MQTT}, Rider: cmp.Or(c.Rider, riderNamedAfter(name)), Chosen: c.Rider != "",
		Times: c.Times, Speed: c.Speed, Progress: os.Stderr, Report: os.Stdout,
	}
	if !wire.ValidID(replay.Rider) {
		return errors.New("--rider: " + wire.IDRule)
	}
	if c.Speed != 0 && !(c.Speed >= 0.01 && c.Speed <= 1e6) {
		return errors.New("--speed must be from 0.01 to 1000000")
	}
	options := trace.Options{Dates: c.Dates}
	if c.Zone != "" {
		if options.Zone, err = time.LoadLocation(c.Zone); err != nil {
			return fmt.Errorf("--zone must be a name such as Asia/Kolkata or UTC: %w", err)
		}
	}
	t, err := trace.Read(c.File, options)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, cause := range t.Causes {
		fmt.Fprintf(os.Stderr, "%s: skipped %v\n", name, cause)
	}
	if c.Server.CA != "" {
		pem, err := os.ReadFile(c.Server.CA)
		if err != nil {
			return fmt.Errorf("--ca: %w", err)
		}
		replay.Server.CA = string(pem)
	}
	if replay.Token, err = c.token(replay.Rider); err != nil {
		return err
	}
	return replay.Run(ctx, t)
}

func (c *replayCmd) token(rider string) (func() (string, error), error) {
	if token := os.Getenv("TIFFIN_TOKEN"); token != "" {
		return func() (string, error) { return token, nil }, nil
	}
	tokens, _, err := c.Server.tokens()
	return func() (string, error) {
		return tokens.Sign(auth.Identity{Role: auth.Rider, ID: rider, Expires: time.Now().Add(12 * time.Hour)})
	}, err
}

func riderNamedAfter(file string) string {
	words := strings.FieldsFunc(strings.TrimSuffix(file, filepath.Ext(file)), func(r rune) bool { return !wire.ValidID(string(r)) })
	if id := strings.Join(words, "-"); wire.ValidID(id) {
		return id
	}
	return "replay"
}

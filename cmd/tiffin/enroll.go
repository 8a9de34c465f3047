package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/skip2/go-qrcode"

	"tiffin/internal/client"
	"tiffin/internal/devices"
	"tiffin/internal/wire"
)

type enrollCmd struct {
	ID     string   `required:"" aliases:"rider" placeholder:"RIDER" help:"The rider."`
	App    string   `default:"traccar" enum:"traccar,owntracks,owntracks-mqtt" help:"One of ${enum}."`
	Name   string   `help:"A name for the phone, to tell the rider's apart."`
	List   bool     `xor:"instead" help:"List the rider's devices instead."`
	Revoke *string  `xor:"instead" placeholder:"DEVICE" help:"Revoke the device with this id or credential instead, or \"all\" of the rider's."`
	Server apiFlags `embed:""`
}

func (c *enrollCmd) Run(ctx context.Context) error {
	if !wire.ValidID(c.ID) {
		return errors.New("--id: " + wire.IDRule)
	} else if c.Revoke != nil && *c.Revoke == "" {
		return errors.New(`--revoke needs a device's id, or "all"`)
	}
	return c.Server.use(time.Hour, func(server *client.Client) error {
		switch {
		case c.Revoke != nil:
			device := *c.Revoke
			if device == "all" {
				device = ""
			}
			if err := server.Revoke(ctx, c.ID, device); err != nil {
				return err
			}
		case !c.List:
			return c.enroll(ctx, server)
		}
		return c.list(ctx, server)
	})
}

func (c *enrollCmd) enroll(ctx context.Context, server *client.Client) error {
	e, err := server.Enroll(ctx, c.ID, c.Name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(e.Setups, func(s devices.Setup) bool { return s.App == c.App })
	if i < 0 {
		return errors.Join(errors.New("the server does not know where phones reach its MQTT: start it with --public-mqtt, or use --app owntracks"),
			server.Revoke(ctx, c.ID, e.ID))
	}
	setup := e.Setups[i]
	code, err := qrcode.New(setup.Link, qrcode.Low)
	if err != nil {
		return err
	}
	for line := range strings.Lines(code.ToSmallString(false)) {
		fmt.Printf("\x1b[97;40m%s\x1b[0m\n", strings.TrimSuffix(line, "\n")) // white on black, whatever the terminal's theme
	}
	fmt.Printf("\n%s\n\n%s Or open the link on the phone.\nThis is device %s of rider %s. The link holds its credential, and is not shown again.\n",
		setup.Link, setup.Steps, e.ID, e.Rider)
	if e.Warning != "" {
		fmt.Fprintln(os.Stderr, "Warning:", e.Warning)
	}
	return nil
}

func (c *enrollCmd) list(ctx context.Context, server *client.Client) error {
	all, err := server.Devices(ctx, c.ID)
	if err != nil {
		return err
	} else if len(all) == 0 && c.Revoke != nil { // a mistyped id must not pass for a lost phone that is now cut off
		return fmt.Errorf("nothing was revoked: rider %s has no devices", c.ID)
	}
	when := func(ms int64) string {
		if ms == 0 {
			return "-"
		}
		return time.UnixMilli(ms).Format(time.RFC3339)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DEVICE\tCREATED\tREVOKED\tNAME")
	for _, d := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", d.ID, when(d.CreatedAt), when(d.RevokedAt), d.Name)
	}
	return table.Flush()
}

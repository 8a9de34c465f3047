// Tiffin is a server for live delivery tracking. This package holds its flags, and wires its parts together.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

// A hidden flag is for tests, which shorten a time or stand in for a provider with it. It may go in any release.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Demo      demoCmd      `cmd:"" help:"Run the server with a simulated city. Needs no setup."`
	Serve     serveCmd     `cmd:"" help:"Run the server."`
	Token     tokenCmd     `cmd:"" help:"Print a token, signed with the server's secret."`
	Enroll    enrollCmd    `cmd:"" help:"Print a link and a QR code that set up OwnTracks or Traccar Client for a rider."`
	Reconcile reconcileCmd `cmd:"" help:"Compare the ledger with the payment provider, and name each difference."`
	Backup    backupCmd    `cmd:"" help:"Copy the embedded stores to one file. The server may be running."`
	Restore   restoreCmd   `cmd:"" help:"Fill a new data folder from a backup."`
	Move      moveCmd      `cmd:"" help:"Move the embedded stores of a stopped server to a cluster's."`
	Replay    replayCmd    `cmd:"" help:"Send a GPX or CSV trace as a rider."`
	Bench     benchCmd     `cmd:"" help:"Load a running server, and report its latency."`
	Rush      rushCmd      `cmd:"" help:"Play a rainy dinner peak on a simulated clock, with levers and without."`
	MDRP      mdrpCmd      `cmd:"" name:"mdrp" help:"Run the planner over a meal delivery routing instance."`
}

func main() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	switch {
	case len(os.Args) == 1:
		os.Args = append(os.Args, "--help")
	case os.Args[1] == "help" || os.Args[1] == "version":
		os.Args = slices.Concat(os.Args[:1], os.Args[2:], []string{"--" + os.Args[1]})
	}
	cli := kong.Parse(&commands{}, durations, kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Name("tiffin"), kong.Description("Live delivery tracking: riders' GPS over MQTT, to those who may watch."),
		kong.Vars{"version": version()}, kong.BindTo(ctx, (*context.Context)(nil)))
	cli.FatalIfErrorf(cli.Run())
}

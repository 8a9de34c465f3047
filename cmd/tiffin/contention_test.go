package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// BenchmarkUnderLoad runs a whole server and `tiffin bench` in one process, so that go test can profile them.
// docs/performance.md has the command. The server takes TIFFIN_ variables, such as those of a cluster's stores.
func BenchmarkUnderLoad(b *testing.B) {
	var cli commands
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	parse := func(flags string) {
		_, err := kong.Must(&cli, durations).Parse(append(strings.Fields(flags), "--data", b.TempDir()))
		check(err)
	}
	b.Setenv("TIFFIN_SECRET", strings.Repeat("s", 32))
	parse("serve --mqtt 127.0.0.1:21883 --http 127.0.0.1:21080 --drain-over 0s")
	serve := cli.Serve
	tokens, err := serve.Identity.tokens()
	check(err)
	n, err := startNode(b.Context(), &serve, tokens)
	check(err)
	parse("bench --mqtt 127.0.0.1:21883 --http http://127.0.0.1:21080 --riders 4000 --rate 20000 --duration 20s")
	for b.Loop() {
		check(cli.Bench.Run(b.Context()))
	}
	check(n.stop())
}

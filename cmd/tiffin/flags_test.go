package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEachFlagOfServeIsAlsoTheVariableOfItsName(t *testing.T) {
	for _, flag := range kong.Must(&serveCmd{}).Model.Flags {
		want := "TIFFIN_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if flag.Name != "help" && !slices.Equal(flag.Envs, []string{want}) {
			t.Errorf("--%s reads %v, not %s", flag.Name, flag.Envs, want)
		}
	}
}

func TestABadFlagIsRefusedBeforeAnythingStarts(t *testing.T) {
	for _, call := range []string{"serve --pay-within=0s", "serve --commission=101", "serve --rescue-discount=0", "serve --map-style=x", "rush --answer-within=0s"} {
		_, err := kong.Must(&commands{}).Parse(strings.Fields(call))
		if flag, _, _ := strings.Cut(strings.Fields(call)[1], "="); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: %v", call, err)
		}
	}
}

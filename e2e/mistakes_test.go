package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"tiffin/internal/need"
)

func TestACommandThatIsMistypedSaysWhatItTakes(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	for line, says := range map[string]string{
		"help":                                  "Commands:",
		"help token":                            "--role=ROLE",
		"version":                               "tiffin ",
		"serve --retention 6m":                  "m is minutes",
		"serve --retention 90":                  "such as 30s, 10m, 12h or 90d",
		"token --role rider --id a --ttl 1e9d":  "such as 30s, 10m, 12h or 90d",
		"serve --http 8080":                     "--http takes HOST:PORT",
		"serve --mqtt tcp://" + need.Address(t): "--mqtt takes HOST:PORT",
		"restore absent.zip --data " + data:     "absent.zip",
	} {
		if out, complaint, _ := runTiffin(t, secret, strings.Fields(line)...); !bytes.Contains(append(out, complaint...), []byte(says)) {
			t.Errorf("tiffin %s: %s%s", line, out, complaint)
		}
	}
	if _, err := os.Stat(data); err == nil {
		t.Error("a restore from no file made a data folder")
	}
}

func TestADurationMayBeInDays(t *testing.T) {
	t.Parallel()
	out, _, err := runTiffin(t, secret, "token", "--role", "restaurant", "--id", "k1", "--ttl", "90d")
	must(t, err)
	var claims jwt.RegisteredClaims
	_, _, err = jwt.NewParser().ParseUnverified(strings.TrimSpace(string(out)), &claims)
	if must(t, err); time.Until(claims.ExpiresAt.Time).Round(time.Hour) != 90*24*time.Hour {
		t.Errorf("it expires at %v", claims.ExpiresAt)
	}
}

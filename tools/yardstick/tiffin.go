package main

// Tiffin, through its public contract only: start, tokens, shifts and orders, and the history check.

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const httpWorkers = 32

type tiffin struct {
	port   int
	secret string
	http   *http.Transport // used directly: no proxy, and no redirects
}

func (s *stack) startTiffin(ctx context.Context, binary, osm string, f *fleet, httpPort int) (*tiffin, error) {
	t := &tiffin{httpPort, rand.Text() + rand.Text(), &http.Transport{MaxIdleConnsPerHost: httpWorkers, MaxConnsPerHost: httpWorkers}}
	defer t.http.CloseIdleConnections()
	f.token = t.token
	isUp := func() bool { _, err := t.call(ctx, "GET", "/readyz", ""); return err == nil }
	env := []string{"TIFFIN_SECRET=" + t.secret}
	if osm != "" {
		osm, _ = filepath.Abs(osm)
		env = append(env, "TIFFIN_OSM="+osm)
	}
	if err := s.start(ctx, "tiffin", isUp, env, binary, "serve",
		"--data", filepath.Join(s.dir, "data"), "--mqtt", loopback(f.port), "--http", loopback(httpPort)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var wg sync.WaitGroup
	for w := range httpWorkers {
		wg.Go(func() {
			for n := w; n < len(f.riders) && ctx.Err() == nil; n += httpWorkers {
				r := &f.riders[n]
				lat, lon := r.at(r.born + lifetime.Milliseconds()) // so that nobody arrives during a run
				_, err := t.call(ctx, "PUT", fmt.Sprintf("/v1/riders/r%d/shift", n), `{"on":true}`)
				if err == nil {
					_, err = t.call(ctx, "PUT", fmt.Sprint("/v1/orders/o", n), fmt.Sprintf(
						`{"customer":"c%d","rider":"r%[1]d","pickup":{"lat":%f,"lon":%f},"dropoff":{"lat":%f,"lon":%f}}`, n, r.lat, r.lon, lat, lon))
				}
				if err != nil {
					fail(err)
				}
			}
		})
	}
	wg.Wait()
	return t, context.Cause(ctx)
}

func (t *tiffin) token(role, id string) string {
	b64 := base64.RawURLEncoding.EncodeToString
	signed := b64([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + b64(fmt.Appendf(nil, `{"sub":%q,"role":%q,"exp":%d}`, id, role, time.Now().Unix()+3600))
	mac := hmac.New(sha256.New, []byte(t.secret))
	mac.Write([]byte(signed))
	return signed + "." + b64(mac.Sum(nil))
}

func (t *tiffin) call(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, "http://"+loopback(t.port)+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+t.token("service", "yardstick"))
	req.Header.Set("Content-Type", "application/json")
	resp, err := t.http.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	defer resp.Body.Close()
	b, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %.300s", method, path, resp.Status, b)
	}
	return b, err
}

// checkHistory fails unless 20 random riders' histories hold every fix sent in the held steps. Stragglers get 10 s.
func (t *tiffin) checkHistory(ctx context.Context, f *fleet, sample []int, held []result) (checked int, err error) {
	defer t.http.CloseIdleConnections()
	end := time.Now().Add(10 * time.Second)
	for i := 0; i < len(sample); {
		n, kept, sent, missing := sample[i], map[int64]bool{}, 0, 0
		b, err := t.call(ctx, "GET", fmt.Sprintf("/v1/riders/r%d/history?from=%d&to=%d", n, f.riders[n].born-1, f.riders[n].ts+1), "")
		if err != nil {
			return checked, err
		}
		for line := range bytes.Lines(b) {
			var fix struct{ TS int64 }
			_ = json.Unmarshal(line, &fix) // an unreadable line counts as missing
			kept[fix.TS] = true
		}
		for _, r := range held {
			for k := n; k < len(r.shots); k += len(f.riders) {
				if ts := r.shots[k].ts; ts != 0 {
					if sent++; !kept[ts] {
						missing++
					}
				}
			}
		}
		if missing == 0 {
			i, checked = i+1, checked+sent
		} else if time.Sleep(500 * time.Millisecond); time.Now().After(end) {
			return checked, fmt.Errorf("history of r%d lacks %d of the %d fixes sent in held steps", n, missing, sent)
		}
	}
	return checked, nil
}

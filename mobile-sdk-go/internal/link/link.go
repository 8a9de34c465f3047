// Package link keeps a phone connected to the server: it dials, logs in, notices a dead link, and starts again.
package link

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"tiffin/mobile-sdk-go/internal/clock"
)

// ErrToken ends a session whose token the server will not take. The next session asks the app for another.
var ErrToken = errors.New("the token was refused")

var errNetworkChanged = errors.New("the network changed")

// A Link is a series of sessions. Set its exported fields, and call Start.
type Link struct {
	Server  *Server
	Clock   *clock.Clock
	Token   func() (string, error)
	Serve   func(*Session) error // runs for as long as each session should last
	Receive func(topic string, payload []byte)
	Status  func(online bool, detail string) // hears of each change

	stop context.CancelFunc
	done chan struct{}

	// Only the link's own goroutine uses these.
	token  string
	asking chan answer // not nil while the app is being asked for a token
	status string

	mu        sync.Mutex
	session   *Session
	interrupt context.CancelCauseFunc // of the attempt, session or wait under way
}

// Start connects in the background, until Close.
func (l *Link) Start() {
	ctx, stop := context.WithCancel(context.Background())
	l.stop, l.done, l.interrupt = stop, make(chan struct{}), func(error) {}
	go func() {
		defer close(l.done)
		var backoff Backoff
		for ctx.Err() == nil {
			l.round(ctx, &backoff)
		}
	}()
}

// round is one attempt, its session if it gets one, and the wait after it.
func (l *Link) round(life context.Context, backoff *Backoff) {
	ctx, interrupt := context.WithCancelCause(life)
	defer interrupt(nil)
	l.mu.Lock()
	l.interrupt = interrupt
	l.mu.Unlock()
	s, err := l.connect(ctx)
	if err == nil {
		if err = l.serve(s); s.worked() {
			*backoff = Backoff{}
		}
	}
	if errors.Is(err, ErrToken) {
		l.token = ""
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if life.Err() == nil {
		l.report(false, err.Error())
	}
	if !backoff.Wait(ctx) {
		*backoff = Backoff{}
	}
}

func (l *Link) serve(s *Session) error {
	defer l.Server.http.CloseIdleConnections() // they went the same way as the session
	l.setSession(s)
	defer l.setSession(nil)
	defer s.close()
	l.report(true, s.route.name)
	s.End(l.Serve(s))
	return context.Cause(s.Context)
}

func (l *Link) report(online bool, detail string) {
	if detail != l.status {
		l.status = detail
		l.Status(online, detail)
	}
}

// needToken asks the app for a token unless there is one. The app may take its time, and is asked once at a time.
func (l *Link) needToken(ctx context.Context) error {
	if l.token != "" {
		return nil
	}
	if l.asking == nil {
		asking := make(chan answer, 1)
		l.asking = asking
		go func() {
			token, err := l.Token()
			asking <- answer{token, err}
		}()
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case a := <-l.asking:
		if l.asking = nil; a.err != nil {
			return fmt.Errorf("the app gave no token: %w", a.err)
		}
		l.token = strings.TrimSpace(a.token)
		return nil
	}
}

type answer struct {
	token string
	err   error
}

func (l *Link) setSession(s *Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.session = s
}

// Session is nil while there is none.
func (l *Link) Session() *Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
}

// Restart drops the session, attempt or wait under way, and dials at once.
func (l *Link) Restart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.interrupt(errNetworkChanged)
}

// Close returns once Serve has.
func (l *Link) Close() {
	l.stop()
	<-l.done
}

// Done is closed once the link is.
func (l *Link) Done() <-chan struct{} { return l.done }

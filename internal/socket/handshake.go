package socket

import (
	"crypto/tls"
	"runtime"
	"time"
)

// turns lets a few handshakes begin their costly part in each round of the scheduler.
var turns = make(chan struct{}, 16)

// TakeTurns makes a crowd's handshakes wait in line, and counts each one's time from its turn. Otherwise a crowd that is
// too large to serve within that time is turned away after its work has been done, and comes back to have it done again.
func TakeTurns(config *tls.Config, within time.Duration) {
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		turns <- struct{}{}
		runtime.Gosched() // those who are further on go first
		<-turns
		return nil, hello.Conn.SetDeadline(time.Now().Add(within))
	}
}

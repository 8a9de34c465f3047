package wire

// A Source writes a topic. It sends a subscriber the present, and then what changes, until stop is called. Neither it
// nor stop may wait for a store.
type Source func(id string, to Subscriber) (stop func())

// A Subscriber is one client's end of a topic. Its methods never block, and may be called from any goroutine.
type Subscriber interface {
	// Send does not keep message.
	Send(message []byte)
	// Behind reports whether the client is slow to read, so that what can be skipped should be.
	Behind() bool
}

package tiffin

import (
	"slices"
	"sync"
)

// callbacks calls the app in order, on a goroutine that holds no lock and that nothing waits for. So a listener can be
// slow, or call back in, without holding up the link.
type callbacks struct {
	mu      sync.Mutex
	queue   []callback
	running bool
	closed  bool
}

type callback struct {
	call          func()
	outlivesClose bool
}

func (c *callbacks) post(call func()) { c.add(callback{call, false}) }

// insist is for news that will never come again, such as a refused tap when the app flushes and closes.
func (c *callbacks) insist(call func()) { c.add(callback{call, true}) }

func (c *callbacks) add(call callback) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	if c.queue = append(c.queue, call); !c.running {
		c.running = true
		go func() {
			for call := c.next(); call != nil; call = c.next() {
				call()
			}
		}()
	}
}

func (c *callbacks) next() (call func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running = len(c.queue) > 0; c.running {
		call, c.queue = c.queue[0].call, c.queue[1:]
	}
	return call
}

// close drops the calls that have not begun, unless they were insisted on.
func (c *callbacks) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue, c.closed = slices.DeleteFunc(c.queue, func(call callback) bool { return !call.outlivesClose }), true
}

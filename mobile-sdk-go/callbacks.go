package tiffin

import "sync"

// callbacks calls the app in order, on a goroutine that holds no lock and that nothing waits for. So a listener can be
// slow, or call back in, without holding up the link.
type callbacks struct {
	mu      sync.Mutex
	queue   []func()
	running bool
	closed  bool
}

func (c *callbacks) post(call func()) {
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
		call, c.queue = c.queue[0], c.queue[1:]
	}
	return call
}

// close drops the calls that have not begun.
func (c *callbacks) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue, c.closed = nil, true
}

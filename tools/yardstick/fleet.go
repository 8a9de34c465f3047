package main

// The load's connections: one per rider and one per customer, all on one epoll.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"
)

type conn struct {
	fd   int  // 0 while closed
	up   bool // the handshake is done
	tail []byte

	transport
	tunnel   *tunnel
	upgraded bool
	frames   []byte // the part of a frame that has come
}

type fleet struct {
	qos      int
	ports    map[transport]int
	via      []transport                  // connections take turns
	direct   bool                         // customers subscribe to the rider's own topic
	token    func(role, id string) string // nil: no password
	onPacket func(pair int, head byte, body []byte)
	riders   []rider
	conns    []conn // the riders, then their customers
	open, up int
	dials    int
	refusal  error
	ep       int
	events   [64]syscall.EpollEvent
	buf      [1 << 16]byte
	plain    bytes.Buffer
	frame    []byte
}

func newFleet(o loadFlags, ports map[transport]int) (f *fleet, err error) {
	f = &fleet{ports: ports, via: o.via, qos: o.qos, conns: make([]conn, 2*o.pairs)}
	for n := range o.pairs {
		f.riders = append(f.riders, newRider(n, o.qos, o.area, time.Now().UnixMilli()))
	}
	f.ep, err = syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	return f, err
}

// connect opens whatever is closed, 64 handshakes at a time, so it also mends what an overload broke.
func (f *fleet) connect(ctx context.Context) error { return f.connectAtOnce(ctx, 64) }

func (f *fleet) connectAtOnce(ctx context.Context, most int) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for i := 0; f.up < len(f.conns); {
		if err := cmp.Or(f.refusal, ctx.Err()); err != nil {
			return fmt.Errorf("%d of %d connected: %w", f.up, len(f.conns), err)
		}
		for ; i < len(f.conns) && f.open-f.up < most; i++ {
			if f.conns[i].fd == 0 {
				f.refusal = cmp.Or(f.refusal, f.dial(i))
			}
		}
		f.poll(10)
		if i == len(f.conns) && f.open == f.up && f.up < len(f.conns) {
			i = 0
			time.Sleep(250 * time.Millisecond)
		}
	}
	return nil
}

func (f *fleet) dial(i int) error {
	fd, err := socket()
	if err != nil {
		return err
	}
	f.conns[i].fd, f.conns[i].transport = fd, f.via[i%len(f.via)]
	f.open++
	f.dials++
	const bindAddressNoPort = 24
	_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_IP, bindAddressNoPort, 1)
	_ = syscall.SetsockoptLinger(fd, syscall.SOL_SOCKET, syscall.SO_LINGER, &syscall.Linger{Onoff: 1}) // leave no TIME_WAIT
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, byte(2 + i%250)}}); err != nil {
		return err
	}
	if err := syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: f.ports[f.conns[i].transport]}); err != nil && err != syscall.EINPROGRESS {
		return err
	}
	return watch(f.ep, syscall.EPOLL_CTL_ADD, fd, syscall.EPOLLOUT, i)
}

// hello is connection i's CONNECT: clean session, and a 1200 s keep-alive so that no pings are due.
func (f *fleet) hello(i int) []byte {
	role, id := "rider", fmt.Sprint("r", i)
	if i >= len(f.riders) {
		role, id = "customer", f.riders[i-len(f.riders)].customer
	}
	if f.token == nil {
		return packet(nil, pConnect, str("MQTT"), []byte{4, 0x02, 0x04, 0xb0}, str(id))
	}
	return packet(nil, pConnect, str("MQTT"), []byte{4, 0xc2, 0x04, 0xb0}, str(id), str(id), str(f.token(role, id)))
}

// poll serves the sockets that are ready, and returns how many were.
func (f *fleet) poll(timeoutMs int) int {
	events := ready(f.ep, f.events[:], timeoutMs)
	for _, ev := range events {
		i := int(ev.Fd)
		c := &f.conns[i]
		if ev.Events&syscall.EPOLLOUT != 0 {
			if !f.begin(i) || watch(f.ep, syscall.EPOLL_CTL_MOD, c.fd, syscall.EPOLLIN, i) != nil {
				f.drop(i)
			}
		} else if !f.receive(i) {
			f.drop(i)
		}
	}
	return len(events)
}

func (f *fleet) handle(i int, head byte, body []byte) {
	c, pair := &f.conns[i], i%len(f.riders)
	switch {
	case len(body) < 2:
	case c.up && f.onPacket != nil:
		f.onPacket(pair, head, body)
	case c.up, head != pConnack && head != pSuback:
	case head == pConnack && body[1] == 3: // "unavailable": the server closes, and connect tries again
	case body[len(body)-1] != 0:
		f.refusal = fmt.Errorf("connection %d refused: packet %#x, code %#x", i, head, body[len(body)-1])
	case head == pConnack && i != pair:
		topic := "orders/" + f.riders[pair].order
		if f.direct {
			topic = fmt.Sprintf("riders/r%d/fix", pair)
		}
		f.subscribe(c, topic)
	default:
		c.up = true
		f.up++
	}
}

func (f *fleet) subscribe(c *conn, topic string) {
	f.send(c, packet(nil, pSubscribe|2, []byte{0, 1}, str(topic), []byte{0})) // a failure shows when it is next read
}

func (f *fleet) drop(i int) {
	if t := f.conns[i].tunnel; t != nil {
		t.abandon()
	}
	if f.conns[i].up {
		f.up--
	}
	if f.conns[i].fd != 0 {
		f.open--
		syscall.Close(f.conns[i].fd)
	}
	f.conns[i] = conn{}
}

func (f *fleet) dropAll() {
	for i := range f.conns {
		f.drop(i)
	}
}

func (f *fleet) close() {
	f.dropAll()
	syscall.Close(f.ep)
}

package socket

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/gobwas/ws"
)

// ServeWebSocket upgrades a request that came through Listen, from any origin. Its handler gets the bytes of the binary
// messages, however they are framed.
func (ls *Loops) ServeWebSocket(w http.ResponseWriter, r *http.Request, protocols []string, open Opener) {
	if r.ProtoMajor != 1 || r.Header.Get("Upgrade") == "" {
		w.Header().Set("Upgrade", "websocket")
		http.Error(w, "this address is for WebSocket, over HTTP/1.1", http.StatusUpgradeRequired)
		return
	}
	upgrader := ws.HTTPUpgrader{Timeout: headerTimeout, Protocol: func(name string) bool { return slices.Contains(protocols, name) }}
	conn, buffered, _, err := upgrader.Upgrade(r, w)
	if err != nil {
		if badHandshakes.Inc(); conn != nil {
			conn.Close()
		}
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	ls.Serve(conn, overWebSocket(bytes.Clone(early), open))
}

// A framer is WebSocket between a connection and its handler. It passes a message on as it comes, so holds none.
type framer struct {
	Conn
	Handler
	partial []byte // of a header, or of a control frame
	left    int64  // of the data frame under way
	mask    [4]byte
	masked  int // bytes of that frame so far, modulo the mask's length
	state   ws.State
	closing bool

	in     bytes.Reader
	header [ws.MaxHeaderSize]byte
}

func overWebSocket(early []byte, open Opener) Opener {
	return func(conn Conn) Handler {
		f := &framer{Conn: conn, partial: early, state: ws.StateServerSide}
		f.Handler = open(f)
		return f
	}
}

func (f *framer) Feed(b []byte, now time.Time) (unfinished bool) {
	if f.closing {
		return false
	}
	if len(f.partial) > 0 {
		b = append(f.partial, b...)
	}
	data := emptyBuffer()
	defer buffers.Put(data)
	rest, ping, end := f.unframe(b, data)
	f.partial, f.closing = append([]byte(nil), rest...), end != 0
	if ping != nil { // only the latest needs an answer
		f.send(ws.OpPong, ping)
	}
	if unfinished = data.Len() > 0 && f.Handler.Feed(data.Bytes(), now); f.closing {
		f.close(end)
	}
	return unfinished
}

// unframe writes the data in b to data. It stops at what is not whole yet, or at a reason to close.
func (f *framer) unframe(b []byte, data *bytes.Buffer) (rest, ping []byte, end ws.StatusCode) {
	for len(b) > 0 {
		if f.left > 0 {
			n := int(min(f.left, int64(len(b))))
			data.Write(b[:n])
			ws.Cipher(data.Bytes()[data.Len()-n:], f.mask, f.masked)
			b, f.left, f.masked = b[n:], f.left-int64(n), (f.masked+n)%len(f.mask)
			continue
		}
		f.in.Reset(b)
		h, err := ws.ReadHeaderBuffer(&f.in, f.header[:])
		payload := b[len(b)-f.in.Len():]
		f.in.Reset(nil)
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return b, ping, 0
		case err != nil || ws.CheckHeader(h, f.state) != nil:
			return nil, ping, ws.StatusProtocolError
		case h.OpCode == ws.OpText:
			return nil, ping, ws.StatusUnsupportedData
		case h.OpCode.IsData():
			b, f.left, f.mask, f.masked = payload, h.Length, h.Mask, 0
			if f.state = ws.StateServerSide; !h.Fin {
				f.state |= ws.StateFragmented
			}
		case h.Length > int64(len(payload)):
			return b, ping, 0
		case h.OpCode == ws.OpClose:
			return nil, ping, answerToClose(bytes.Clone(payload[:h.Length]), h.Mask)
		default:
			if b = payload[h.Length:]; h.OpCode == ws.OpPing {
				ping = append([]byte{}, payload[:h.Length]...)
				ws.Cipher(ping, h.Mask, 0)
			}
		}
	}
	return nil, ping, 0
}

// answerToClose is a protocol error for a status that may not be sent, or a reason that is not UTF-8.
func answerToClose(payload []byte, mask [4]byte) ws.StatusCode {
	if ws.Cipher(payload, mask, 0); len(payload) > 0 && ws.CheckCloseFrameData(ws.ParseCloseFrameData(payload)) != nil {
		return ws.StatusProtocolError
	}
	return ws.StatusNormalClosure
}

func (f *framer) Write(b []byte) bool { return f.send(ws.OpBinary, b) }

func (f *framer) send(op ws.OpCode, payload []byte) bool {
	frame := emptyBuffer()
	defer buffers.Put(frame)
	frame.Grow(ws.MaxHeaderSize)
	_ = ws.WriteHeaderBuffer(frame, ws.Header{Fin: true, OpCode: op, Length: int64(len(payload))}, frame.AvailableBuffer())
	frame.Write(payload)
	return f.Conn.Write(frame.Bytes())
}

func (f *framer) Close() { f.close(ws.StatusNormalClosure) }

func (f *framer) close(status ws.StatusCode) {
	f.send(ws.OpClose, ws.NewCloseFrameBody(status, ""))
	f.Conn.Close()
}

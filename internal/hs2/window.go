package hs2

import (
	"cmp"
	"errors"
	"io"
	"sync"
)

// streamChunk is the size above which a relayed reply is passed on in pieces instead of held whole.
const streamChunk = 64 << 10

// A window holds as much of such a reply as is in memory at once.
type window [4 * streamChunk]byte

var windows = sync.Pool{New: func() any { return new(window) }}

func takeWindow() *window  { return windows.Get().(*window) }
func (w *window) release() { windows.Put(w) }

// fill reads until the window is full or the source has ended. Unlike io.ReadFull, it tells that end from a break.
func (w *window) fill(from io.Reader) (part []byte, last bool, err error) {
	var filled, n int
	for ; filled < len(w) && err == nil; filled += n {
		n, err = from.Read(w[filled:])
	}
	if errors.Is(err, io.EOF) {
		return w[:filled], true, nil
	}
	return w[:filled], false, err
}

// copy writes only full windows, since each write wakes the client, which can do nothing with half a reply.
func (w *window) copy(to io.Writer, from io.Reader) (copied int, err error) {
	for last := false; !last && err == nil; {
		var part []byte
		part, last, err = w.fill(from)
		n, writeErr := to.Write(part)
		copied, err = copied+n, cmp.Or(err, writeErr)
	}
	return copied, err
}

package hs2

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"time"

	"github.com/hivegate/hivegate/internal/auth"
)

const (
	// readAhead lets one system call read a usual message, and keeps an idle connection small.
	readAhead   = 1536
	unknownSize = -1
)

// A Sink takes a reply that is too long to hold in memory.
type Sink interface {
	// Stream writes the head of a reply whose whole size may be unknown, and returns a writer for the rest.
	Stream(head []byte, size int) (io.Writer, error)
}

// A plainSocket is one without TLS, on a system that can write from two buffers at once and splice.
type plainSocket interface {
	// writeBoth may hold the last packet back if more is to follow at once.
	writeBoth(first, second []byte, more bool) (int, error)
	spliceTo(w io.Writer, size int) (handled bool, err error)
}

// A stream carries messages over one socket, in SASL's frames or bare.
type stream struct {
	socket net.Conn
	in     *bufio.Reader
	framed bool
	layer  auth.Layer // Signs or encrypts each frame, if set.

	maxBytes, maxElements int
	stall                 time.Duration // The longest silence inside a message; zero for no limit.
	deadlineSet           bool

	frameLeft int
	unwrapped []byte // The rest of the frame, if there is a layer.
	pending   []byte // Read past the end of the last message.
	header    [4]byte
}

func newStream(socket net.Conn) *stream {
	socket = lean(socket)
	return &stream{socket: socket, in: bufio.NewReaderSize(socket, readAhead)}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// Read returns the bytes of messages, without the frames around them.
func (s *stream) Read(p []byte) (n int, err error) {
	if !s.framed {
		return s.readSocket(p)
	}
	if err := s.enterFrame(); err != nil {
		return 0, err
	}
	if s.layer == nil {
		n, err = s.readSocket(p[:min(len(p), s.frameLeft)])
	} else if n = copy(p, s.unwrapped); n < len(s.unwrapped) {
		s.unwrapped = s.unwrapped[n:]
	} else {
		s.unwrapped = nil
	}
	s.frameLeft -= n
	return n, err
}

func (s *stream) readSocket(p []byte) (int, error) {
	s.expect(1)
	return s.in.Read(p)
}

// expect starts the stall timer if reading n bytes has to wait.
func (s *stream) expect(n int) {
	if s.stall > 0 && s.in.Buffered() < n {
		s.deadlineSet = s.socket.SetReadDeadline(time.Now().Add(s.stall)) == nil
	}
}

func (s *stream) enterFrame() error {
	for s.frameLeft == 0 {
		s.expect(4)
		header, err := s.in.Peek(4)
		if err != nil {
			return err
		}
		size := int(binary.BigEndian.Uint32(header))
		if size > s.maxBytes {
			return malformed("its frame of %d bytes is larger than the limit of %d", size, s.maxBytes)
		}
		_, _ = s.in.Discard(4) // Peeked.
		if s.frameLeft = size; s.layer != nil {
			if err := s.unwrapFrame(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) unwrapFrame() error {
	token := bytes.NewBuffer(make([]byte, 0, min(s.frameLeft, 32*streamChunk)+bytes.MinRead))
	_, err := io.CopyN(token, readerFunc(s.readSocket), int64(s.frameLeft))
	if err != nil {
		return err
	}
	if s.unwrapped, err = s.layer.Unwrap(token.Bytes()); err != nil {
		return malformed("its protection is not valid: %v", err)
	}
	s.frameLeft = len(s.unwrapped)
	return nil
}

// awaitMessage waits, for as long as it takes, until a message begins.
func (s *stream) awaitMessage() error {
	if len(s.pending) > 0 || s.frameLeft > 0 {
		return nil
	}
	if s.deadlineSet {
		s.deadlineSet = s.socket.SetReadDeadline(time.Time{}) != nil
	}
	if _, err := s.in.Peek(1); err != nil || !s.framed {
		return err
	}
	return s.enterFrame()
}

// read returns the next message. Given a sink, it passes a long message on to that and returns nil.
func (s *stream) read(to Sink) (Message, error) {
	if err := s.awaitMessage(); err != nil {
		return nil, err
	}
	if to != nil && s.frameLeft > streamChunk && len(s.pending) == 0 {
		return nil, s.passFrame(to)
	}
	scan := scanner{buf: s.pending, source: s, maxBytes: s.maxBytes, maxElements: s.maxElements, overflow: to}
	if scan.buf == nil {
		scan.buf = make([]byte, 0, s.firstBuffer())
	}
	if scan.message(); scan.err == nil && scan.overflowed != nil {
		scan.flush()
	}
	if scan.window != nil {
		defer scan.window.release()
	}
	if scan.err != nil {
		return nil, scan.err
	}
	s.pending = nil
	if scan.pos < len(scan.buf) {
		s.pending = bytes.Clone(scan.buf[scan.pos:])
	}
	if scan.overflowed != nil {
		return nil, nil
	}
	return scan.buf[:scan.pos:scan.pos], nil
}

// firstBuffer is the frame's size, but of a long frame only a part, so that a size alone reserves little.
func (s *stream) firstBuffer() int {
	if !s.framed {
		return s.in.Buffered()
	}
	size := s.frameLeft
	for size > streamChunk {
		size = (size + growth - 1) / growth
	}
	return size
}

// passFrame looks at nothing in a long frame, since HiveServer2 sends each reply as one.
func (s *stream) passFrame(to Sink) error {
	size, head := s.frameLeft, s.unwrapped
	if s.frameLeft, s.unwrapped = 0, nil; s.layer == nil {
		head, _ = s.in.Peek(s.in.Buffered())
		defer s.in.Discard(len(head)) //nolint:errcheck // Peeked.
	}
	rest, err := to.Stream(head, size)
	if size -= len(head); err != nil || size == 0 {
		return err
	}
	if socket, ok := s.socket.(plainSocket); ok {
		if handled, err := socket.spliceTo(rest, size); handled {
			return err
		}
	}
	w := takeWindow()
	defer w.release()
	n, err := w.copy(rest, io.LimitReader(s.socket, int64(size)))
	if err == nil && n < size {
		return io.EOF
	}
	return err
}

// Stream makes a stream a Sink.
func (s *stream) Stream(head []byte, size int) (io.Writer, error) {
	if s.framed && (s.layer != nil || size == unknownSize) {
		_, err := s.Write(head)
		return s, err
	}
	return s.socket, s.send(size, head)
}

// Write sends part of a message, in frames too short for a reader to take one for the whole.
func (s *stream) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, streamChunk) {
		if err := s.write(piece); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (s *stream) write(message []byte) (err error) {
	if s.layer != nil {
		if message, err = s.layer.Wrap(message); err != nil {
			return err
		}
	}
	return s.send(len(message), message)
}

func (s *stream) send(frameSize int, head []byte) (err error) {
	var header []byte
	if s.framed {
		header = appendSize(s.header[:0], frameSize)
	}
	if socket, ok := s.socket.(plainSocket); ok {
		// A size that came alone goes on alone, so that the client gets its buffer ready meanwhile.
		_, err = socket.writeBoth(header, head, 0 < len(head) && len(head) < frameSize)
	} else {
		_, err = s.socket.Write(slices.Concat(header, head))
	}
	return err
}

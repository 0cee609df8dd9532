package hs2

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	maxNesting      = 64 // Thrift's own default.
	maxMethodLength = 256
	// maxCallElements bounds a call's lists and maps, which grow many times over when decoded.
	maxCallElements = 1 << 20
	// growth is the factor by which a message's buffer grows when it is full.
	growth = 4
)

// ErrMalformed marks bytes that are not an acceptable message. The connection cannot be used afterwards.
var ErrMalformed = errors.New("bad message")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// A scanner finds the end of a Thrift value without decoding it. The first error sticks.
type scanner struct {
	buf []byte
	pos int
	err error
	// ready is how far buf can be read with no further check. It may lag behind.
	ready int

	source      io.Reader // Extends buf; nil when buf is all there is.
	maxBytes    int
	maxElements int
	overflow    Sink // If set, takes the scanned bytes whenever buf is full.
	overflowed  io.Writer
	window      *window // Is buf from the first overflow on.
}

func (s *scanner) fail(err error) {
	if s.err == nil && err != nil {
		s.err, s.ready = err, 0
	}
}

// fill reads at least one more byte. The buffer grows with what arrives, never with what is announced.
func (s *scanner) fill() {
	if s.source == nil {
		s.fail(malformed("it ends in the middle of a value"))
		return
	}
	if s.overflow != nil && len(s.buf) >= streamChunk {
		if s.flush(); s.err != nil {
			return
		}
	}
	if len(s.buf) == cap(s.buf) {
		s.buf = append(make([]byte, 0, max(growth*len(s.buf), 256)), s.buf...)
	}
	n, err := io.ReadAtLeast(s.source, s.buf[len(s.buf):cap(s.buf)], 1)
	s.buf = s.buf[:len(s.buf)+n]
	s.fail(err)
}

func (s *scanner) flush() {
	var err error
	if s.overflowed == nil {
		s.window = takeWindow()
		s.overflowed, err = s.overflow.Stream(s.buf[:s.pos], unknownSize)
	} else {
		_, err = s.overflowed.Write(s.buf[:s.pos])
	}
	s.fail(err)
	s.buf, s.pos, s.ready = append(s.window[:0], s.buf[s.pos:]...), 0, 0
}

func (s *scanner) admit(n int) bool {
	if s.maxBytes > 0 && s.overflow == nil && n > s.maxBytes-s.pos {
		s.fail(malformed("it is larger than the limit of %d bytes", s.maxBytes))
	}
	if s.err == nil && (s.maxBytes == 0 || len(s.buf) <= s.maxBytes) {
		s.ready = len(s.buf)
	}
	return s.err == nil
}

var zeros [4]byte

// take returns the next few bytes, or zeros after an error, which read as the end of everything.
func (s *scanner) take(n int) []byte {
	if end := s.pos + n; end <= s.ready {
		s.pos = end
		return s.buf[end-n : end]
	}
	for s.admit(n) && len(s.buf)-s.pos < n {
		s.fill()
	}
	if s.err != nil {
		return zeros[:n]
	}
	s.pos += n
	return s.buf[s.pos-n : s.pos]
}

func (s *scanner) skip(n int) {
	if n <= s.ready-s.pos {
		s.pos += n
		return
	}
	for s.admit(n) {
		step := min(n, len(s.buf)-s.pos)
		s.pos += step
		if n -= step; n == 0 {
			return
		}
		s.fill()
	}
}

func (s *scanner) size() int {
	n := int(int32(binary.BigEndian.Uint32(s.take(4))))
	if n < 0 {
		s.fail(malformed("it announces a negative size"))
		return 0
	}
	return n
}

func (s *scanner) message() {
	if version := s.take(4); s.err == nil && (version[0] != 0x80 || version[1] != 1) {
		s.fail(malformed("it does not start with the header of Thrift's strict binary protocol"))
	}
	length := s.size()
	if length > maxMethodLength {
		s.fail(malformed("its method name is longer than %d bytes", maxMethodLength))
	}
	s.skip(length + 4)
	s.value(thrift.STRUCT, 0)
}

var fixedWidths = [256]uint8{
	thrift.BOOL: 1, thrift.BYTE: 1, thrift.I16: 2, thrift.I32: 4, thrift.I64: 8, thrift.DOUBLE: 8, thrift.UUID: 16,
}

func (s *scanner) value(kind thrift.TType, depth int) {
	if depth > maxNesting {
		s.fail(malformed("it nests deeper than %d levels", maxNesting))
		return
	}
	switch kind {
	case thrift.STRING:
		s.skip(s.size())
	case thrift.STRUCT:
		for field := s.kind(); field != thrift.STOP; field = s.kind() {
			s.skip(2)
			s.value(field, depth+1)
		}
	case thrift.MAP:
		key, value := s.kind(), s.kind()
		for n := s.count(); n > 0 && s.err == nil; n-- {
			s.value(key, depth+1)
			s.value(value, depth+1)
		}
	case thrift.LIST, thrift.SET:
		s.list(depth)
	default:
		if fixedWidths[kind] == 0 {
			s.fail(malformed("it holds a value of unknown type %d", kind))
		}
		s.skip(int(fixedWidths[kind]))
	}
}

func (s *scanner) list(depth int) {
	element, n := s.kind(), s.count()
	if width := int(fixedWidths[element]); width > 0 {
		s.skip(n * width)
		return
	}
	for ; n > 0 && s.err == nil; n-- {
		s.value(element, depth+1)
	}
}

func (s *scanner) kind() thrift.TType { return thrift.TType(s.take(1)[0]) }

func (s *scanner) count() int {
	n := s.size()
	if s.maxElements > 0 && n > s.maxElements {
		s.fail(malformed("it holds a list or map of more than %d entries", s.maxElements))
		return 0
	}
	return n
}

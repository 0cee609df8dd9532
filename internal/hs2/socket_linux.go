package hs2

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A leanSocket does not tell Go's scheduler of its system calls, none of which can block. Each call that the
// scheduler hears of wakes its monitor thread, which then takes as much CPU as the relaying does.
// Waiting, deadlines and closing are still the runtime's.
type leanSocket struct {
	net.Conn
	tcp     *net.TCPConn
	raw     syscall.RawConn
	in, out transfer
}

// A transfer is the state of one direction. It lives in the socket so that a call allocates nothing.
type transfer struct {
	mu    sync.Mutex
	try   func(fd uintptr) (done bool)
	parts [2][]byte
	flags uintptr
	n     int
	errno syscall.Errno
}

func lean(socket net.Conn) net.Conn {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return socket
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return socket
	}
	s := &leanSocket{Conn: tcp, tcp: tcp, raw: raw}
	s.in.try, s.out.try = s.in.receive, s.out.send
	return s
}

func (s *leanSocket) CloseWrite() error { return s.tcp.CloseWrite() }

func (s *leanSocket) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	t := &s.in
	t.mu.Lock()
	defer t.mu.Unlock()
	t.parts[0] = p
	err := s.raw.Read(t.try)
	t.parts[0] = nil
	return s.received(t.n, t.errno, err)
}

func (t *transfer) receive(fd uintptr) bool {
	p := t.parts[0]
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), 0, 0, 0)
	t.n, t.errno = int(n), errno
	return errno != unix.EAGAIN
}

func (s *leanSocket) received(n int, errno syscall.Errno, err error) (int, error) {
	if err := s.failure("read", errno, err); err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (s *leanSocket) Write(p []byte) (int, error) { return s.writeBoth(nil, p, false) }

func (s *leanSocket) writeBoth(first, second []byte, more bool) (int, error) {
	t := &s.out
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.parts, t.flags, t.n, t.errno = [2][]byte{first, second}, unix.MSG_NOSIGNAL, 0, 0; more {
		t.flags |= unix.MSG_MORE
	}
	err := s.raw.Write(t.try)
	t.parts = [2][]byte{}
	return t.n, s.failure("write", t.errno, err)
}

func (t *transfer) send(fd uintptr) bool {
	for len(t.parts[0])+len(t.parts[1]) > 0 {
		var vectors [2]unix.Iovec
		for i, part := range t.parts {
			vectors[i].Base = unsafe.SliceData(part)
			vectors[i].SetLen(len(part))
		}
		message := unix.Msghdr{Iov: &vectors[0], Iovlen: 2}
		n, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, fd, uintptr(unsafe.Pointer(&message)), t.flags)
		if t.errno = errno; errno != 0 {
			return errno != unix.EAGAIN
		}
		ofFirst := min(int(n), len(t.parts[0]))
		t.parts, t.n = [2][]byte{t.parts[0][ofFirst:], t.parts[1][int(n)-ofFirst:]}, t.n+int(n)
	}
	return true
}

// failure words an error as package net would.
func (s *leanSocket) failure(op string, errno syscall.Errno, err error) error {
	if wrapped, ok := err.(*net.OpError); ok { //nolint:errorlint // RawConn's own, which calls the operation "raw-read".
		err = wrapped.Err
	} else if err == nil && errno != 0 {
		err = os.NewSyscallError(op, errno)
	}
	if err == nil {
		return nil
	}
	return &net.OpError{Op: op, Net: "tcp", Source: s.LocalAddr(), Addr: s.RemoteAddr(), Err: err}
}

package hs2

import (
	"io"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const pipeBytes = 1 << 20 // The most that Linux allows by default.

type pipe [2]int

var emptyPipes = make(chan pipe, 16)

func takePipe() (p pipe, err error) {
	select {
	case p = <-emptyPipes:
	default:
		if err = unix.Pipe2(p[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err == nil {
			_, _ = unix.FcntlInt(uintptr(p[0]), unix.F_SETPIPE_SZ, pipeBytes) // A smaller one is only slower.
		}
	}
	return p, err
}

func (p pipe) release(empty bool) {
	if empty {
		select {
		case emptyPipes <- p:
			return
		default:
		}
	}
	_, _ = unix.Close(p[0]), unix.Close(p[1])
}

func splice(from, to uintptr, size int) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(unix.SYS_SPLICE, from, 0, to, 0, uintptr(size), unix.SPLICE_F_NONBLOCK)
	return int(n), errno
}

// wakeAt lets bytes that are sure to come gather in the kernel, instead of waking the gateway for each packet.
func wakeAt(fd uintptr, bytes int) {
	mark := int32(bytes)
	_, _, _ = unix.RawSyscall6(unix.SYS_SETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_RCVLOWAT, uintptr(unsafe.Pointer(&mark)), unsafe.Sizeof(mark), 0)
}

// spliceTo moves exactly size bytes to another plain socket without copying them, if it can.
func (s *leanSocket) spliceTo(w io.Writer, size int) (handled bool, err error) {
	to, plain := w.(*leanSocket)
	if !plain {
		return false, nil
	}
	p, err := takePipe()
	if err != nil {
		return false, nil // Copying needs no file descriptor.
	}
	defer func() {
		p.release(err == nil)
		_ = s.raw.Control(func(fd uintptr) { wakeAt(fd, 1) })
	}()
	var n int
	for ; size > 0 && err == nil; size -= n {
		if n, err = s.fill(p, size); err == nil {
			err = to.drain(p, n)
		}
	}
	return true, err
}

func (s *leanSocket) fill(p pipe, wanted int) (int, error) {
	var n int
	var errno syscall.Errno
	err := s.raw.Read(func(fd uintptr) bool {
		if n, errno = splice(fd, uintptr(p[1]), min(wanted, pipeBytes)); errno == unix.EAGAIN {
			wakeAt(fd, min(wanted, pipeBytes))
		}
		return errno != unix.EAGAIN
	})
	return s.received(n, errno, err)
}

func (s *leanSocket) drain(p pipe, size int) error {
	var errno syscall.Errno
	err := s.raw.Write(func(fd uintptr) bool {
		var n int
		for ; size > 0; size -= n {
			if n, errno = splice(uintptr(p[0]), fd, size); errno != 0 {
				return errno != unix.EAGAIN
			}
		}
		return true
	})
	return s.failure("write", errno, err)
}

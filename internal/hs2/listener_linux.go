package hs2

import (
	"net"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Unpaced spares clients on the same machine BBR's timer for each packet, which doubles the cost of a long reply
// where there is no queue to protect. A socket that began with BBR paces for good, so all begin with Reno, and
// those of remote clients go back at once.
func Unpaced(listener net.Listener) net.Listener {
	tcp, ok := listener.(*net.TCPListener)
	if !ok {
		return listener
	}
	usual := congestionControl(tcp)
	if !strings.HasPrefix(usual, "bbr") {
		return listener
	}
	setCongestionControl(tcp, "reno")
	return unpacedListener{tcp, usual}
}

type unpacedListener struct {
	*net.TCPListener
	usual string
}

func (l unpacedListener) Accept() (net.Conn, error) {
	socket, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	l.restore(socket, socket.RemoteAddr())
	return socket, nil
}

func (l unpacedListener) restore(socket syscall.Conn, peer net.Addr) {
	if !addressOf(peer.String()).IsLoopback() {
		setCongestionControl(socket, l.usual)
	}
}

func congestionControl(socket syscall.Conn) (name string) {
	control(socket, func(fd uintptr) { name, _ = unix.GetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION) })
	return name
}

func setCongestionControl(socket syscall.Conn, name string) {
	control(socket, func(fd uintptr) { _ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, name) })
}

// control ignores failures, which cost only speed.
func control(socket syscall.Conn, use func(fd uintptr)) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(use)
	}
}

//go:build !linux

package hs2

import "net"

func lean(socket net.Conn) net.Conn { return socket }

// Unpaced changes nothing except on Linux.
func Unpaced(listener net.Listener) net.Listener { return listener }

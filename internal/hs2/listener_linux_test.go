package hs2

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyLocalClientsGoUnpaced(t *testing.T) {
	for usual, local := range map[string]string{"bbr": "reno", "cubic": "cubic"} {
		t.Run(usual, func(t *testing.T) {
			tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			require.NoError(t, err)
			defer tcp.Close()
			if setCongestionControl(tcp, usual); congestionControl(tcp) != usual {
				t.Skip("this kernel does not offer it")
			}
			listener := Unpaced(tcp)
			client, err := net.Dial("tcp", listener.Addr().String())
			require.NoError(t, err)
			defer client.Close()
			accepted, err := listener.Accept()
			require.NoError(t, err)
			defer accepted.Close()

			socket := accepted.(*net.TCPConn)
			assert.Equal(t, local, congestionControl(socket))
			if unpaced, ok := listener.(unpacedListener); ok {
				unpaced.restore(socket, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
			}
			assert.Equal(t, usual, congestionControl(socket))
		})
	}
}

//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	saslStart, saslComplete = 1, 5
	thriftContentType       = "application/x-thrift"
	user                    = "ada"
	// longestRun ends a benchmark whose hop has hung.
	longestRun = 15 * time.Minute
)

// An exchange sends a call and returns its reply, which is valid until the next.
type exchange func(call []byte) ([]byte, error)

// A transport opens one client's connection.
type transport func(tb testing.TB, address string) exchange

func connect(tb testing.TB, address string) net.Conn {
	socket, err := net.Dial("tcp", address)
	require.NoError(tb, err)
	require.NoError(tb, socket.SetDeadline(time.Now().Add(longestRun)))
	tb.Cleanup(func() { _ = socket.Close() })
	return socket
}

func overTCP(tb testing.TB, address string) exchange { return logIn(tb, connect(tb, address)) }

func overTLS(config *tls.Config) transport {
	return func(tb testing.TB, address string) exchange {
		return logIn(tb, tls.Client(connect(tb, address), config))
	}
}

func logIn(tb testing.TB, socket net.Conn) exchange {
	const mechanism, login = "PLAIN", "\x00" + user + "\x00secret"
	_, err := socket.Write(slices.Concat(
		[]byte{saslStart}, lengthOf(len(mechanism)), []byte(mechanism), []byte{saslComplete}, lengthOf(len(login)), []byte(login)))
	require.NoError(tb, err)
	in := bufio.NewReader(socket)
	status, err := in.ReadByte()
	require.NoError(tb, err)
	buffer, err := readFrame(in, nil)
	require.NoError(tb, err)
	require.EqualValues(tb, saslComplete, status, "%s", buffer)
	return func(call []byte) (reply []byte, err error) {
		buffer = append(append(buffer[:0], lengthOf(len(call))...), call...)
		if _, err = socket.Write(buffer); err == nil {
			buffer, err = readFrame(in, buffer)
		}
		return buffer, err
	}
}

// withoutSASL knows from the server how long each reply is.
func withoutSASL(server *preparedServer) transport {
	return func(tb testing.TB, address string) exchange {
		socket := connect(tb, address)
		var reply []byte
		return func(call []byte) ([]byte, error) {
			method, _ := headerOf(call)
			size := len(server.replies[string(method)].bytes)
			reply = slices.Grow(reply[:0], size)[:size]
			_, err := socket.Write(call)
			if err == nil {
				_, err = io.ReadFull(socket, reply)
			}
			return reply, err
		}
	}
}

func overHTTP(tb testing.TB, address string) exchange {
	jar, err := cookiejar.New(nil)
	require.NoError(tb, err)
	client := &http.Client{Transport: &http.Transport{}, Jar: jar, Timeout: longestRun}
	tb.Cleanup(client.CloseIdleConnections)
	var reply bytes.Buffer
	return func(call []byte) ([]byte, error) {
		request, err := http.NewRequest(http.MethodPost, "http://"+address+"/cliservice", bytes.NewReader(call))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", thriftContentType)
		request.SetBasicAuth(user, "secret")
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, errors.New(response.Status)
		}
		reply.Reset()
		_, err = reply.ReadFrom(response.Body)
		return reply.Bytes(), err
	}
}

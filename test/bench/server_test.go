//go:build linux

package bench

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	ht "github.com/beltran/gohive/hiveserver"
	"github.com/stretchr/testify/require"
)

const (
	rowBytes = 120
	// replyHead covers all that differs between two replies of a kind.
	replyHead = 256
	// jettyBuffer is the size of the chunks in which HiveServer2 sends a long reply over HTTP.
	jettyBuffer = 32 << 10
)

// A preparedServer answers every call at once from bytes made beforehand, so that it leaves the machine to the hop.
type preparedServer struct {
	replies map[string]message
	ids     atomic.Uint64
}

func newPreparedServer(tb testing.TB, rows int) *preparedServer {
	ok := &ht.TStatus{}
	column := &ht.TStringColumn{Values: slices.Repeat([]string{strings.Repeat("x", rowBytes-4)}, rows), Nulls: []byte{0}}
	s := &preparedServer{replies: map[string]message{}}
	for method, body := range map[string]thrift.TStruct{
		"OpenSession": &ht.TOpenSessionResp{
			Status: ok, ServerProtocolVersion: ht.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V10, SessionHandle: blankSession(),
		},
		"GetInfo":          &ht.TGetInfoResp{Status: ok, InfoValue: &ht.TGetInfoValue{StringValue: new("4.0.1")}},
		"ExecuteStatement": &ht.TExecuteStatementResp{Status: ok, OperationHandle: blankOperation()},
		"GetOperationStatus": &ht.TGetOperationStatusResp{
			Status: ok, OperationState: new(ht.TOperationState_FINISHED_STATE), HasResultSet: new(true), TaskStatus: new("[]"),
		},
		"FetchResults": &ht.TFetchResultsResp{
			Status: ok, HasMoreRows: new(false), Results: &ht.TRowSet{Columns: []*ht.TColumn{{StringVal: column}}},
		},
		"CloseOperation": &ht.TCloseOperationResp{Status: ok},
		"CheckLogin":     &ht.TCloseSessionResp{Status: ok}, // Any reply shows that HTTP's login was accepted.
		"CloseSession":   &ht.TCloseSessionResp{Status: ok},
	} {
		s.replies[method] = prepare(tb, thrift.REPLY, method, body)
	}
	return s
}

// answer returns nothing for a method that it does not know.
func (s *preparedServer) answer(call []byte) (head, rest []byte) {
	method, sequenceAt := headerOf(call)
	reply, known := s.replies[string(method)]
	if !known {
		return nil, nil
	}
	head = slices.Clone(reply.bytes[:min(replyHead, len(reply.bytes))])
	copy(head[sequenceAt:], call[sequenceAt:sequenceAt+4])
	if reply.idAt >= 0 {
		binary.BigEndian.PutUint64(head[reply.idAt:], s.ids.Add(1))
	}
	return head, reply.bytes[len(head):]
}

// listen serves the binary transport with SASL PLAIN.
func (s *preparedServer) listen(tb testing.TB) (address string) { return s.listenWith(tb, s.serve) }

func (s *preparedServer) listenWith(tb testing.TB, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(socket)
		}
	}()
	return listener.Addr().String()
}

func (s *preparedServer) serve(socket net.Conn) {
	defer socket.Close()
	in := bufio.NewReader(socket)
	var call []byte
	var err error
	for range 2 { // The mechanism, then the password.
		_, _ = in.Discard(1) // The frame fails too.
		if call, err = readFrame(in, call); err != nil {
			return
		}
	}
	for reply := (net.Buffers{{saslComplete, 0, 0, 0, 0}}); ; {
		if _, err = reply.WriteTo(socket); err != nil {
			return
		}
		if call, err = readFrame(in, call); err != nil {
			return
		}
		head, rest := s.answer(call)
		if head == nil {
			return
		}
		reply = net.Buffers{lengthOf(len(head) + len(rest)), head, rest}
	}
}

// serveBare counts on each call, being short, to arrive in one piece.
func (s *preparedServer) serveBare(socket net.Conn) {
	defer socket.Close()
	for call := make([]byte, 4096); ; {
		n, err := socket.Read(call)
		if err != nil {
			return
		}
		head, rest := s.answer(call[:n])
		if _, err = (&net.Buffers{head, rest}).WriteTo(socket); err != nil || head == nil {
			return
		}
	}
}

func (s *preparedServer) listenHTTP(tb testing.TB) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call, err := io.ReadAll(r.Body)
		if err != nil || len(call) == 0 {
			return
		}
		head, rest := s.answer(call)
		w.Header().Set("Content-Type", thriftContentType)
		reply := append(net.Buffers{head}, slices.Collect(slices.Chunk(rest, jettyBuffer))...)
		_, _ = reply.WriteTo(w) // The client reports it.
	}))
	tb.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

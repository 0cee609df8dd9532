package backend

import (
	"context"
	"math/rand/v2"
	"net"
	"time"
)

// memberPatience is for a member's name to resolve, and again for it to answer. It outlasts one name server's silence.
const memberPatience = 6 * time.Second

// A quorum takes its members in turn, by name. The library's own resolves them once, and fails if any name is unknown.
type quorum struct {
	members     []string
	next, tried int
}

func (q *quorum) Init(members []string) error { q.members = members; return nil }
func (q *quorum) Len() int                    { return len(q.members) }
func (q *quorum) Connected()                  { q.tried = 0 }

func (q *quorum) Next() (member string, allFailed bool) {
	allFailed = q.tried > 0 && q.tried%len(q.members) == 0
	q.tried++
	q.next = (q.next + 1) % len(q.members)
	return q.members[q.next], allFailed
}

// dialMember takes a name's addresses in random order, as ZooKeeper's own client does: one name may stand for all
// members, and one that has lost its quorum still accepts connections. It gives up on a member that stays silent,
// as one that is starting can. The library would wait for over two minutes.
func dialMember(network, member string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), memberPatience)
	defer cancel()
	host, port, _ := net.SplitHostPort(member) // The lookup refuses the empty host of an error.
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	for _, i := range rand.Perm(len(addresses)) {
		var socket net.Conn
		if socket, err = net.DialTimeout(network, net.JoinHostPort(addresses[i], port), timeout); err == nil {
			return memberConn{socket, time.AfterFunc(memberPatience, func() { _ = socket.Close() })}, nil
		}
	}
	return nil, err
}

type memberConn struct {
	net.Conn
	silence *time.Timer
}

func (c memberConn) Read(buffer []byte) (int, error) {
	defer c.silence.Stop()
	return c.Conn.Read(buffer)
}

package backend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
)

// leaderNode belongs to HiveServer2's privilege synchronizer.
const leaderNode = "leader"

// Watch calls update with the servers, sorted by address, when it first reads them and whenever they change.
// While ZooKeeper cannot be read, it does not call. It returns when ctx ends.
func (z ZooKeeper) Watch(ctx context.Context, update func([]Endpoint)) {
	var last []Endpoint
	first := true
	z.persist(ctx, "cannot read ZooKeeper; keeping the last list of servers", func(working func()) error {
		return z.readAndWait(ctx, func(servers []Endpoint) {
			working()
			if first || !slices.Equal(servers, last) {
				first, last = false, servers
				update(slices.Clone(servers))
			}
		})
	})
}

// readAndWait returns when what it read may be out of date. Changes are rare, so each reading has a session of
// its own: no watch piles up, and an expired session or a rebuilt quorum is no special case.
func (z ZooKeeper) readAndWait(ctx context.Context, found func([]Endpoint)) error {
	stale, markStale := context.WithCancel(ctx)
	defer markStale()
	connected := false
	conn, err := z.connect(func(event zk.Event) {
		if event.Type == zk.EventSession && event.State == zk.StateHasSession {
			connected = true
		} else if connected || event.Type != zk.EventSession {
			markStale()
		}
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	servers, err := z.readServers(conn)
	if err != nil {
		return err
	}
	found(servers)
	<-stale.Done()
	return nil
}

func (z ZooKeeper) readServers(conn *zk.Conn) ([]Endpoint, error) {
	folders, parse := []string{z.root()}, parseServerNode
	if z.ActivePassive {
		// The suffix depends on whether the servers use Kerberos. If they do, the other folder is not theirs.
		folders, parse = []string{z.root() + "-sasl/instances", z.root() + "-unsecure/instances"}, parseActiveNode
	}
	for _, folder := range folders {
		names, err := watchChildren(conn, folder)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder, err)
		} else if len(names) > 0 {
			return z.readNodes(conn, folder, names, parse)
		}
	}
	return nil, nil
}

// readNodes takes the newest node of each address, since a restarted server's old one lingers.
func (z ZooKeeper) readNodes(conn *zk.Conn, folder string, names []string, parse func([]byte) (Endpoint, error)) ([]Endpoint, error) {
	servers, created := map[string]Endpoint{}, map[string]int64{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == leaderNode }) {
		node := path.Join(folder, name)
		var server Endpoint
		data, stat, _, err := conn.GetW(node)
		if err == nil {
			server, err = parse(data)
		} else if !errors.Is(err, zk.ErrNoNode) && !errors.Is(err, zk.ErrNoAuth) {
			return nil, fmt.Errorf("%s: %w", node, err)
		}
		switch {
		case errors.Is(err, zk.ErrNoNode), errors.Is(err, errPassive):
		case err != nil:
			z.logger().Warn("ignoring a ZooKeeper node", "node", node, "error", err)
		case stat.Czxid >= created[server.Address]:
			servers[server.Address], created[server.Address] = server, stat.Czxid
		}
	}
	return slices.SortedFunc(maps.Values(servers), func(a, b Endpoint) int { return strings.Compare(a.Address, b.Address) }), nil
}

// watchChildren also watches for the creation of a folder that is not there yet.
func watchChildren(conn *zk.Conn, folder string) ([]string, error) {
	exists, _, _, err := conn.ExistsW(folder)
	if err != nil || !exists {
		return nil, err
	}
	names, _, _, err := conn.ChildrenW(folder)
	return names, err
}

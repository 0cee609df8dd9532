package backend

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	// zooKeeperSession is how long the node of a killed gateway stays. ZooKeeper may shorten it.
	zooKeeperSession = 20 * time.Second
	zooKeeperPause   = time.Second
)

// ZooKeeper is one namespace of servers, laid out as HiveServer2 and its clients expect.
type ZooKeeper struct {
	// Quorum lists HOST:PORT; the port defaults to 2181.
	Quorum    []string
	Namespace string
	// ActivePassive makes Watch read the registry of serviceDiscoveryMode=zooKeeperHA.
	ActivePassive bool
	Log           *slog.Logger
}

func (z ZooKeeper) root() string { return path.Join("/", z.Namespace) }

func (z ZooKeeper) logger() *slog.Logger {
	if z.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return z.Log.With("namespace", z.Namespace)
}

// connect takes a callback because the library drops events from its channel.
func (z ZooKeeper) connect(notify zk.EventCallback) (*zk.Conn, error) {
	conn, _, err := zk.Connect(z.Quorum, zooKeeperSession, zk.WithEventCallback(notify), zk.WithDialer(dialMember),
		zk.WithHostProvider(&quorum{}), zk.WithLogger(debugLog{z.logger()}), zk.WithLogInfo(false))
	return conn, err
}

// persist repeats a job until ctx ends, with a pause after each failure and one warning for each outage.
// The job calls working when ZooKeeper has answered.
func (z ZooKeeper) persist(ctx context.Context, trouble string, job func(working func()) error) {
	warned := false
	for ctx.Err() == nil {
		err := job(func() { warned = false })
		if err == nil || ctx.Err() != nil {
			continue
		}
		if !warned {
			z.logger().Warn(trouble, "error", err)
			warned = true
		}
		select {
		case <-ctx.Done():
		case <-time.After(zooKeeperPause):
		}
	}
}

type debugLog struct{ *slog.Logger }

func (l debugLog) Printf(format string, args ...any) {
	l.Debug("ZooKeeper client", "detail", fmt.Sprintf(format, args...))
}

package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/hivegate/hivegate/internal/auth"
	"github.com/hivegate/hivegate/internal/backend"
	"github.com/hivegate/hivegate/internal/retry"
	"github.com/hivegate/hivegate/internal/telemetry"
	"github.com/hivegate/hivegate/proxy"
)

// traceFlushTimeout bounds what a collector that is down can add to a shutdown.
const traceFlushTimeout = 2 * time.Second

// A gateway is all of the parts, wired together and serving.
type gateway struct {
	log         *slog.Logger
	metrics     *telemetry.Metrics
	backend     *backend.Pool
	kerberos    *auth.Kerberos
	engine      *retry.Engine
	proxy       *proxy.Server
	stopConsole func()
	// lastReload is nil until there has been one.
	lastReload  atomic.Pointer[reloadResult]
	stopTracing func(context.Context) error
}

type reloadResult struct {
	at  time.Time
	err error
}

func startGateway(ctx context.Context, s *settings, listener net.Listener, n *network, log *slog.Logger) (*gateway, error) {
	rules, err := s.rules(n.target.Kerberos, log)
	if err != nil {
		return nil, err
	}
	tracer, stopTracing, err := telemetry.StartTracing(ctx, log, version())
	if err != nil {
		return nil, err
	}
	g := &gateway{log: log, metrics: telemetry.NewMetrics(), kerberos: n.target.Kerberos, stopTracing: stopTracing}
	g.engine = retry.NewEngine(rules, s.auditLocation(), tracer, g.metrics, log)
	if g.stopConsole, err = g.startConsole(s); err != nil {
		g.engine.Close()
		return nil, err
	}
	g.backend = backend.NewPool(n.url, n.target, log)
	g.proxy = proxy.Start(listener, proxy.Options{
		Limits: s.proxy, Door: n.door, HTTPPath: s.network.httpPath, ProxyUsers: n.proxyUsers,
		Backends: g.backend, Engine: g.engine, Metrics: g.metrics, Log: log,
	})
	return g, nil
}

// stop drains for at most the given time, and returns the number of connections that it then had to cut.
func (g *gateway) stop(drain time.Duration) int {
	ctx, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	cut := g.proxy.Shutdown(ctx)
	g.backend.Close()
	g.stopConsole()
	g.engine.Close()
	ctx, cancel = context.WithTimeout(context.Background(), traceFlushTimeout)
	defer cancel()
	if err := g.stopTracing(ctx); err != nil {
		g.log.Warn("the last traces were not delivered", "error", err)
	}
	return cut
}

func (s *settings) logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.logLevel}
	if s.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

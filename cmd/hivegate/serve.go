package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hivegate/hivegate/internal/reload"
)

func newServeCommand() *cobra.Command {
	var checkOnly bool
	command := &cobra.Command{
		Use:   "serve --backend HOST:PORT",
		Short: "Stand between clients and HiveServer2",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := loadSettings(command)
			if err != nil {
				return err
			}
			log := s.logger(command.ErrOrStderr())
			n, err := s.serverNetwork(log)
			if err != nil {
				return err
			}
			defer n.close()
			if !checkOnly {
				return serve(command, s, n, log)
			}
			_, err = s.rules(n.target.Kerberos, log)
			if err = errors.Join(err, s.checkAdmin()); err == nil {
				fmt.Fprintln(command.OutOrStdout(), "The settings and policies are valid.")
			}
			return err
		},
	}
	offerFlags(command)
	command.Flags().BoolVar(&checkOnly, "check", false, "check the settings and policies, and exit")
	return command
}

func serve(command *cobra.Command, s *settings, n *network, log *slog.Logger) error {
	ctx := command.Context()
	signal.Ignore(syscall.SIGPIPE) // Losing the log's reader must not end the gateway.
	watcher := reload.New(log, s.config, s.policies, s.classes.file)
	listener, err := net.Listen("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	for _, address := range n.url.Addresses {
		if listensOn(listener, address) {
			return fmt.Errorf("--backend %s is the gateway's own address", address)
		}
	}
	adminListener, err := listenForAdmin(s, log)
	if err != nil {
		return err
	}
	g, err := startGateway(ctx, s, listener, n, log)
	if err != nil {
		return err
	}
	adminAddress, stopAdmin := serveAdmin(ctx, adminListener, g)
	defer stopAdmin()
	log.Info("listening", "address", listener.Addr().String(), "admin", adminAddress, "backend", g.backend.Cluster, "data", s.data, "mode", s.mode)

	deregister := s.register(ctx, n, g, listener)
	watcher.Run(ctx, func() { g.reload(command) })
	deregister()
	log.Info("draining", "timeout", s.drain)
	log.Info("stopped", "connections_cut", g.stop(s.drain))
	return nil
}

// reload replaces the rules, unless anything is wrong with the new ones.
func (g *gateway) reload(command *cobra.Command) {
	err := func() error {
		s, err := loadSettings(command)
		if err != nil {
			return err
		}
		rules, err := s.rules(g.kerberos, g.log)
		if err != nil {
			return err
		}
		g.engine.SetRules(rules)
		g.log.Info("reloaded", "policies", len(rules.Policies.Policies()), "revision", rules.Policies.Revision(), "mode", s.mode)
		return nil
	}()
	g.lastReload.Store(&reloadResult{at: time.Now(), err: err})
	result := "ok"
	if err != nil {
		result = "failed"
		g.log.Error("reload failed; keeping the settings and policies in use", "error", err)
	}
	g.metrics.Reloads.WithLabelValues(result).Inc()
}

// listensOn catches a gateway that would connect to itself without end.
func listensOn(listener net.Listener, address string) bool {
	own := listener.Addr().(*net.TCPAddr)
	host, port, _ := net.SplitHostPort(address)
	if port != fmt.Sprint(own.Port) {
		return false
	}
	targets, _ := net.DefaultResolver.LookupIP(context.Background(), "ip", host)
	interfaces, _ := net.InterfaceAddrs()
	for _, target := range targets {
		local := target.IsLoopback() || target.IsUnspecified()
		for _, address := range interfaces {
			network, ok := address.(*net.IPNet)
			local = local || ok && network.IP.Equal(target)
		}
		if target.Equal(own.IP) || local && own.IP.IsUnspecified() {
			return true
		}
	}
	return false
}

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hivegate/hivegate/internal/backend"
	"github.com/hivegate/hivegate/internal/config"
)

const adminTimeout = 15 * time.Second

// serveBackends lets an administrator see the servers, and take one out of use.
func (g *gateway) serveBackends(mux *http.ServeMux) {
	list := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(g.backend.Status(r.Context()))
	}
	mux.HandleFunc("GET /backends", list)
	for action, draining := range map[string]bool{"drain": true, "resume": false} {
		mux.HandleFunc("POST /backends/{address}/"+action, func(w http.ResponseWriter, r *http.Request) {
			if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" { // No form can send that.
				http.Error(w, "the request's Content-Type must be application/json", http.StatusUnsupportedMediaType)
			} else if err := g.backend.Drain(r.PathValue("address"), draining); err != nil {
				http.Error(w, err.Error(), http.StatusNotFound)
			} else {
				g.log.Info("backend "+action, "backend", r.PathValue("address"), "by", r.RemoteAddr)
				list(w, r)
			}
		})
	}
}

func newBackendCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "backend", Short: "List a running gateway's servers, and drain one",
		Long: "List a running gateway's servers, and drain one.\nIf --admin asks for a login, put it in HIVEGATE_ADMIN_LOGIN as NAME:PASSWORD.",
	}
	offerFlags(command, config.FileFlag, "admin")
	asJSON := command.PersistentFlags().Bool("json", false, "print JSON, one object a line")
	run := func(command *cobra.Command, args []string) error {
		method, path := http.MethodGet, "/backends"
		if len(args) > 0 {
			method, path = http.MethodPost, "/backends/"+url.PathEscape(args[0])+"/"+command.Name()
		}
		var servers []backend.Status
		if err := askAdmin(command, method, path, &servers); err != nil {
			return err
		}
		return printBackends(command.OutOrStdout(), servers, *asJSON)
	}
	command.AddCommand(
		&cobra.Command{Use: "list", Short: "List the servers", Args: cobra.NoArgs, RunE: run},
		&cobra.Command{Use: "drain HOST:PORT", Short: "Keep new sessions off a server; its open ones go on", Args: cobra.ExactArgs(1), RunE: run},
		&cobra.Command{Use: "resume HOST:PORT", Short: "Let new sessions on to a server again", Args: cobra.ExactArgs(1), RunE: run},
	)
	return command
}

func askAdmin(command *cobra.Command, method, path string, answer any) error {
	s, err := loadSettings(command)
	if err != nil {
		return err
	}
	if s.admin == "" {
		return errors.New("--admin is empty, so there is no gateway to ask")
	}
	if !strings.Contains(s.admin, "://") {
		s.admin = "http://" + s.admin
	}
	request, err := http.NewRequestWithContext(command.Context(), method, s.admin+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if name, password, ok := strings.Cut(os.Getenv("HIVEGATE_ADMIN_LOGIN"), ":"); ok {
		request.SetBasicAuth(name, password)
	}
	response, err := (&http.Client{Timeout: adminTimeout}).Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the gateway's --admin address: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return errors.New("the gateway needs a name and password from its --admin-password-file: put NAME:PASSWORD in HIVEGATE_ADMIN_LOGIN")
	}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return errors.New(printable(cmp.Or(strings.TrimSpace(string(text)), response.Status)))
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func printBackends(out io.Writer, servers []backend.Status, asJSON bool) (err error) {
	rows := newTable(out)
	if !asJSON {
		rows.row("ADDRESS", "STATE", "SESSIONS", "TROUBLE")
	}
	for _, server := range servers {
		if asJSON {
			err = errors.Join(err, jsonEncoder(out).Encode(server))
		} else {
			rows.row(server.Address, server.State, strconv.FormatInt(server.Sessions, 10), server.Trouble)
		}
	}
	return errors.Join(err, rows.Flush())
}

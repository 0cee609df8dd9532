package proxy

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/beltran/gohive/hiveserver"

	"github.com/hivegate/hivegate/internal/backend"
	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/session"
	"github.com/hivegate/hivegate/overlay"
)

// These methods of attempts ask HiveServer2 what the attempt loop needs to know about a failure.

const asyncCompile = "hive.server2.async.exec.async.compile"

func (a *attempts) Settings(ctx context.Context) (overlay.Settings, error) {
	settings, err := backend.Use(ctx, a.server(), func(server hs2.Caller) (overlay.Settings, error) { return a.op.session.Settings(ctx, server) })
	if _, own := a.op.session.Chosen()[session.CloseOnDisconnect]; err == nil && !own {
		a.place.server().KeepsSessions.Store(new(a.op.session.OutlivesConnection()))
	}
	a.compilesAtOnce = err == nil && !strings.EqualFold(settings[asyncCompile], "true") && !strings.EqualFold(a.overlay[asyncCompile], "true")
	return settings, err
}

func (a *attempts) Plan(ctx context.Context, extended bool, added overlay.Settings) (string, error) {
	return backend.Use(ctx, a.server(), func(server hs2.Caller) (string, error) {
		return a.op.session.Plan(ctx, server, a.text, extended, a.overlay.Merge(added))
	})
}

func (a *attempts) Version(ctx context.Context) string { return a.op.session.Version(ctx, a.server()) }

func (a *attempts) Log(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	return a.op.log.drain(ctx, a.server(), a.op.view().live)
}

func (a *attempts) Progress(ctx context.Context) [][]string {
	ctx, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	if a.op.view().live == nil {
		return nil
	}
	var progress hiveserver.TProgressUpdateResp
	status, err := hs2.Ask(ctx, a.server(), a.op.view().live.Call(hs2.GetOperationStatus, hs2.BoolField(hs2.FieldWantsProgress, true)))
	if err != nil || status.Struct(hs2.FieldProgress).Decode(&progress) != nil || len(progress.Rows) == 0 {
		return nil
	}
	return append([][]string{progress.HeaderNames}, progress.Rows...)
}

var loggedQueryID = regexp.MustCompile(`^.{0,200}?(?:Compiling|Executing) command\(queryId=([^)\s]+)\)`)

// confirmQueryID checks a first attempt's id against its log, since Hive 3 gives that of the session's latest call.
func (a *attempts) confirmQueryID(ctx context.Context, reported string) string {
	var logged []string
	for _, line := range a.Log(ctx) {
		if match := loggedQueryID.FindStringSubmatch(line); match != nil {
			logged = append(logged, match[1])
		}
	}
	if len(logged) == 0 || slices.Contains(logged, reported) {
		return reported
	}
	a.op.update(func() { a.op.queryIDs = logged[:1] })
	return logged[0]
}

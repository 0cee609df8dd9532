package fakehive

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	ht "github.com/beltran/gohive/hiveserver"
)

// lastHandle is shared, because one gateway can have several servers.
var lastHandle atomic.Int64

type session struct {
	id       string
	settings map[string]string
	// output is the command whose rows are in the session's scratch file.
	output *operation
}

// A handler serves one connection. The calls that it lacks are never made.
type handler struct {
	ht.TCLIService
	*Server
	tied *session
}

func ok() *ht.TStatus { return &ht.TStatus{} }

func failed(message string) *ht.TStatus {
	return &ht.TStatus{StatusCode: ht.TStatusCode_ERROR_STATUS, ErrorMessage: &message, SqlState: new("42000"), ErrorCode: new(int32(40000))}
}

func (h *handler) newID() *ht.THandleIdentifier {
	h.ids++
	return &ht.THandleIdentifier{GUID: fmt.Appendf(nil, "%016d", lastHandle.Add(1)), Secret: []byte("0123456789abcdef")}
}

func (h *handler) OpenSession(_ context.Context, req *ht.TOpenSessionReq) (*ht.TOpenSessionResp, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	id := h.newID()
	h.tied = &session{id: string(id.GUID), settings: map[string]string{"hive.execution.engine": "tez", "hive.tez.container.size": "1024"}}
	maps.Copy(h.tied.settings, h.options.Settings)
	for key, value := range req.Configuration {
		h.tied.settings[strings.TrimPrefix(key, "set:hiveconf:")] = value
	}
	h.sessions[h.tied.id] = h.tied
	return &ht.TOpenSessionResp{
		Status: ok(), ServerProtocolVersion: req.ClientProtocol, SessionHandle: &ht.TSessionHandle{SessionId: id}, Configuration: map[string]string{},
	}, nil
}

func (h *handler) CloseSession(_ context.Context, req *ht.TCloseSessionReq) (*ht.TCloseSessionResp, error) {
	h.tied = nil
	h.locked(func() { h.closeSession(string(req.SessionHandle.SessionId.GUID)) })
	return &ht.TCloseSessionResp{Status: ok()}, nil
}

func (h *handler) disconnected() {
	if h.tied != nil && h.tied.settings["hive.server2.close.session.on.disconnect"] != "false" {
		h.closeSession(h.tied.id)
	}
}

func (h *handler) closeSession(id string) {
	delete(h.sessions, id)
	for key, op := range h.operations {
		if op.session.id == id {
			op.end(ht.TOperationState_CANCELED_STATE)
			delete(h.operations, key)
		}
	}
}

func (h *handler) GetInfo(context.Context, *ht.TGetInfoReq) (*ht.TGetInfoResp, error) {
	return &ht.TGetInfoResp{Status: ok(), InfoValue: &ht.TGetInfoValue{StringValue: new("4.0.1")}}, nil
}

func (h *handler) SetClientInfo(context.Context, *ht.TSetClientInfoReq) (*ht.TSetClientInfoResp, error) {
	return &ht.TSetClientInfoResp{Status: ok()}, nil
}

package fakehive

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ht "github.com/beltran/gohive/hiveserver"
)

func (h *handler) ExecuteStatement(ctx context.Context, req *ht.TExecuteStatementReq) (*ht.TExecuteStatementResp, error) {
	for key := range req.ConfOverlay {
		if h.options.Refuses != nil && h.options.Refuses(key) {
			return &ht.TExecuteStatementResp{Status: failed("Error applying statement specific settings")}, nil
		}
	}
	op, id, scripted := h.admit(req)
	if op == nil {
		return &ht.TExecuteStatementResp{Status: failed("Invalid SessionHandle")}, nil
	}
	if scripted && h.options.Script != nil {
		outcome := h.options.Script(op.Execution)
		h.locked(func() { op.Outcome = outcome })
	}
	if op.Compiles != nil {
		select {
		case <-op.Compiles:
		case <-ctx.Done():
		}
	}
	if op.Refusal != "" {
		h.locked(func() { op.end(ht.TOperationState_ERROR_STATE); h.close(string(id.GUID)) })
		return &ht.TExecuteStatementResp{Status: failed(op.Refusal)}, nil
	}
	if op.Runs == nil || !req.RunAsync {
		h.run(op)
	} else {
		h.work.Go(func() { h.run(op) })
	}
	if !req.RunAsync && op.Error != "" {
		h.locked(func() { h.close(string(id.GUID)) })
		return &ht.TExecuteStatementResp{Status: failed(op.Error)}, nil
	}
	hasRows := op.Rows != nil || strings.HasPrefix(strings.ToLower(req.Statement), "select")
	return &ht.TExecuteStatementResp{Status: ok(), OperationHandle: &ht.TOperationHandle{OperationId: id, HasResultSet: hasRows}}, nil
}

func (h *handler) admit(req *ht.TExecuteStatementReq) (op *operation, id *ht.THandleIdentifier, scripted bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[string(req.SessionHandle.SessionId.GUID)]
	if s == nil {
		return nil, nil, false
	}
	id = h.newID()
	op = &operation{session: s, queryID: fmt.Sprint("query_", h.ids), ended: make(chan struct{}), Execution: Execution{
		Text: req.Statement, Overlay: req.ConfOverlay, Async: req.RunAsync, Timeout: req.QueryTimeout, State: ht.TOperationState_RUNNING_STATE,
	}}
	op.log = []string{"INFO  : Executing command(queryId=" + op.queryID + ")"}
	h.operations[string(id.GUID)] = op
	switch verb, rest, _ := strings.Cut(req.Statement, " "); strings.ToUpper(verb) {
	case "SET":
		h.set(op, rest)
	case "EXPLAIN":
		h.sideQueries = append(h.sideQueries, req.Statement)
		if op.Refusal = "Error while compiling statement: FAILED: SemanticException 'secret literal'"; h.options.Plan != nil {
			if plan := h.options.Plan(req.Statement); plan != "" {
				op.Refusal, op.Rows = "", []string{plan}
			}
		}
	case "USE":
	default:
		if h.options.Script != nil {
			h.runs[op.Text]++
			op.Number = h.runs[op.Text]
			h.executions = append(h.executions, op)
		}
		return op, id, true
	}
	return op, id, false
}

func (h *handler) set(op *operation, argument string) {
	settings := op.session.settings
	op.command, op.session.output = true, op
	if key, value, assigns := strings.Cut(argument, "="); assigns {
		settings[key] = value
	} else if argument != "-v" {
		op.Rows = []string{argument + "=" + settings[argument]}
	} else {
		h.sideQueries = append(h.sideQueries, "SET -v")
		op.Rows = []string{"env:TOKEN=private"}
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			op.Rows = append(op.Rows, key+"="+settings[key])
		}
	}
}

func (h *handler) run(op *operation) {
	state := ht.TOperationState_FINISHED_STATE
	if op.Error != "" {
		state = ht.TOperationState_ERROR_STATE
	}
	if op.Runs != nil {
		var timeout <-chan time.Time
		if op.Timeout > 0 {
			timeout = time.After(time.Duration(op.Timeout) * time.Second)
		}
		select {
		case <-op.Runs:
		case <-timeout:
			state = ht.TOperationState_TIMEDOUT_STATE
		case <-op.ended:
		case <-h.ctx.Done():
			state = ht.TOperationState_CANCELED_STATE
		}
	}
	h.locked(func() { op.end(state) })
}

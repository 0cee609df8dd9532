package fakehive

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	ht "github.com/beltran/gohive/hiveserver"
)

const longPoll = 100 * time.Millisecond

type operation struct {
	Execution
	Outcome
	session       *session
	queryID       string
	command       bool
	ended         chan struct{}
	log           []string
	logAt, rowsAt int
}

func (op *operation) end(state ht.TOperationState) {
	if op.State == ht.TOperationState_RUNNING_STATE {
		op.State, op.log = state, append(op.log, "INFO  : Completed executing command(queryId="+op.queryID+")")
		close(op.ended)
	}
}

// with runs f under the lock if the handle is valid.
func (h *handler) with(handle *ht.TOperationHandle, f func(*operation) *ht.TStatus) *ht.TStatus {
	h.mu.Lock()
	defer h.mu.Unlock()
	if op := h.operations[string(handle.OperationId.GUID)]; op != nil {
		return cmp.Or(f(op), ok())
	}
	return failed("Invalid OperationHandle")
}

func (h *handler) GetOperationStatus(_ context.Context, req *ht.TGetOperationStatusReq) (*ht.TGetOperationStatusResp, error) {
	var ended chan struct{}
	if h.with(req.OperationHandle, func(op *operation) *ht.TStatus { ended = op.ended; return nil }); ended != nil {
		select {
		case <-ended:
		case <-time.After(longPoll):
		}
	}
	resp := &ht.TGetOperationStatusResp{}
	resp.Status = h.with(req.OperationHandle, func(op *operation) *ht.TStatus {
		resp.OperationState = new(op.State)
		if resp.TaskStatus = new(`[{"taskId":"Stage-1","taskType":"MAPRED","name":"TEZ"}]`); !op.StaleTasks {
			resp.TaskStatus = cmp.Or(op.Tasks, resp.TaskStatus)
		}
		if op.State != ht.TOperationState_ERROR_STATE {
			return nil
		}
		op.StaleTasks = false
		if op.BlankPolls--; op.BlankPolls < 0 {
			resp.ErrorMessage, resp.SqlState, resp.ErrorCode = &op.Error, new("08S01"), new(int32(2))
		}
		return nil
	})
	return resp, nil
}

func wrongState(op *operation) *ht.TStatus {
	return failed("Expected states: [FINISHED], but found " + strings.TrimSuffix(op.State.String(), "_STATE"))
}

func (h *handler) FetchResults(_ context.Context, req *ht.TFetchResultsReq) (*ht.TFetchResultsResp, error) {
	resp := &ht.TFetchResultsResp{HasMoreRows: new(false)}
	resp.Status = h.with(req.OperationHandle, func(op *operation) *ht.TStatus {
		rows, at := op.Rows, &op.rowsAt
		switch {
		case req.FetchType == 1:
			rows, at = op.log, &op.logAt
		case op.State != ht.TOperationState_FINISHED_STATE:
			return wrongState(op)
		case op.command && op.session.output != op && op.rowsAt == 0:
			return failed("File 1.pipeout not found")
		case op.FetchError != "":
			return failed(op.FetchError)
		}
		if req.Orientation == ht.TFetchOrientation_FETCH_FIRST {
			*at = 0
		}
		batch := rows[*at:min(len(rows), *at+int(req.MaxRows))]
		*at += len(batch)
		resp.Results = &ht.TRowSet{Columns: []*ht.TColumn{{StringVal: &ht.TStringColumn{Values: batch, Nulls: []byte{0}}}}}
		return nil
	})
	return resp, nil
}

func (h *handler) GetResultSetMetadata(_ context.Context, req *ht.TGetResultSetMetadataReq) (*ht.TGetResultSetMetadataResp, error) {
	resp := &ht.TGetResultSetMetadataResp{}
	resp.Status = h.with(req.OperationHandle, func(op *operation) *ht.TStatus {
		if op.State != ht.TOperationState_FINISHED_STATE && op.State != ht.TOperationState_RUNNING_STATE {
			return wrongState(op)
		}
		text := &ht.TTypeDesc{Types: []*ht.TTypeEntry{{PrimitiveEntry: &ht.TPrimitiveTypeEntry{Type: ht.TTypeId_STRING_TYPE}}}}
		resp.Schema = &ht.TTableSchema{Columns: []*ht.TColumnDesc{{ColumnName: "c", TypeDesc: text}}}
		return nil
	})
	return resp, nil
}

func (h *handler) GetQueryId(_ context.Context, req *ht.TGetQueryIdReq) (*ht.TGetQueryIdResp, error) { //nolint:revive // The generated name.
	resp := &ht.TGetQueryIdResp{}
	status := h.with(req.OperationHandle, func(op *operation) *ht.TStatus { resp.QueryId = cmp.Or(op.ReportedID, op.queryID); return nil })
	if resp.QueryId == "" {
		return nil, errors.New(status.GetErrorMessage())
	}
	return resp, nil
}

func (h *handler) CancelOperation(_ context.Context, req *ht.TCancelOperationReq) (*ht.TCancelOperationResp, error) {
	return &ht.TCancelOperationResp{Status: h.with(req.OperationHandle, func(op *operation) *ht.TStatus {
		if !op.IgnoresCancel {
			op.end(ht.TOperationState_CANCELED_STATE)
		}
		return nil
	})}, nil
}

func (h *handler) CloseOperation(_ context.Context, req *ht.TCloseOperationReq) (*ht.TCloseOperationResp, error) {
	return &ht.TCloseOperationResp{Status: h.with(req.OperationHandle, func(*operation) *ht.TStatus {
		h.close(string(req.OperationHandle.OperationId.GUID))
		return nil
	})}, nil
}

func (h *handler) close(id string) {
	if op := h.operations[id]; op != nil {
		op.end(ht.TOperationState_CANCELED_STATE)
		op.session.output = nil
		delete(h.operations, id)
	}
}
